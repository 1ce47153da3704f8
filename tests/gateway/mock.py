#!/usr/bin/python3 -IS
"""The APIs behind the gateway, over TLS (443, 8443) and plain HTTP (80, 8080).

    mock.py CERTIFICATE KEY ADDRESS...

Python starts slowly in the guest, so this starts once. For each folder that is named on standard
input it forks a fresh server, which writes `pid` there once it listens, and adds a line of JSON to
`received` for each request, before it answers. tests/harness/gateway.sh lists the paths.
"""

import base64
import hashlib
import json
import os
import signal
import socket
import ssl
import sys
import threading
import time
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, urlsplit

WEBSOCKET_GUID = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"


class Provider:
    """OAuth tokens. An access token soon expires, and a refresh token works once."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.refresh_token = "real-refresh-0"
        self.deadlines: dict[str, float] = {}

    def exchange(self, refresh_token: str, seconds: float) -> dict[str, str] | None:
        with self.lock:
            if refresh_token != self.refresh_token:
                return None
            serial = len(self.deadlines) + 1
            access_token, self.refresh_token = f"real-access-{serial}", f"real-refresh-{serial}"
            self.deadlines[access_token] = time.monotonic() + seconds
            return {"access_token": access_token, "refresh_token": self.refresh_token}

    def accepts(self, authorization: str) -> bool:
        return time.monotonic() < self.deadlines.get(authorization.removeprefix("Bearer "), 0)


provider = Provider()


def note(file: str, **fields: object) -> None:
    with open(file, "a") as log:
        log.write(json.dumps(fields, separators=(",", ":")) + "\n")


def text_frame(payload: bytes) -> bytes:
    assert len(payload) < 126
    return bytes([0x81, len(payload)]) + payload


class Api(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def read_body(self) -> bytes:
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    def serve(self) -> None:
        self.body = b""
        self.authorization = self.headers["Authorization"] or ""
        try:
            self.body = self.read_body()
        finally:
            note("received", addr=self.connection.getsockname()[0],
                 tls=isinstance(self.connection, ssl.SSLSocket), method=self.command,
                 target=self.path, size=len(self.body),
                 body=self.body[:1000].decode(errors="replace"),
                 **{name.lower(): value for name, value in self.headers.items()})
        routes: dict[str, Callable[[], object]] = {
            "/echo": self.echo, "/stream": self.stream, "/socket": self.websocket,
            "/oauth/token": self.give_token, "/oauth/me": self.check_token,
            "/silent": self.rfile.read, "/v1.0/me/sendMail": self.send_mail}
        routes.get(urlsplit(self.path).path, self.plain)()

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = serve

    def answer(self, status: int, body: bytes = b"") -> None:
        head = f"HTTP/1.1 {status} {self.responses[status][0]}\r\nContent-Length: {len(body)}\r\n"
        self.wfile.write(head.encode() + b"\r\n" + (b"" if self.command == "HEAD" else body))

    def plain(self) -> None:
        self.answer(int(self.path[8:11]) if self.path.startswith("/status/") else 200, b"ok\n")

    def echo(self) -> None:
        self.answer(200, f"{self.requestline}\n{self.headers}".encode() + self.body)

    def stream(self) -> None:
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n"
                         b"Transfer-Encoding: chunked\r\n\r\n")
        with open("stream", "rb") as lines:
            while (line := lines.readline()) not in (b"end\n", b"die\n", b""):
                event = b"data: " + line + b"\n"
                self.wfile.write(b"%x\r\n%s\r\n" % (len(event), event))
        if line == b"end\n":
            self.wfile.write(b"0\r\n\r\n")
        else:
            os.kill(os.getpid(), signal.SIGKILL)

    def websocket(self) -> None:
        digest = hashlib.sha1((self.headers["Sec-WebSocket-Key"] + WEBSOCKET_GUID).encode())
        self.wfile.write(b"HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\n"
                         b"Upgrade: websocket\r\nSec-WebSocket-Accept: "
                         + base64.b64encode(digest.digest()) + b"\r\n\r\n"
                         + text_frame(b"welcome, " + self.authorization.encode()))
        self.close_connection = True
        while (head := self.rfile.read(6))[:1] == b"\x81":
            masked = self.rfile.read(head[1] & 0x7F)
            payload = bytes(byte ^ head[2 + i % 4] for i, byte in enumerate(masked))
            self.wfile.write(text_frame(b"you said " + payload))
        self.wfile.write(b"\x88\x02\x03\xe8")

    def give_token(self) -> None:
        with open("token-seconds") as file:
            seconds = float(file.read())
        tokens = provider.exchange(parse_qs(self.body.decode())["refresh_token"][0], seconds)
        note("grants", granted=bool(tokens))
        reply = tokens or {"error": "invalid_grant"}
        self.answer(200 if tokens else 400, json.dumps(reply).encode())

    def check_token(self) -> None:
        self.answer(200 if provider.accepts(self.authorization) else 401,
                    self.authorization.encode() + b"\n")

    def send_mail(self) -> None:
        if not provider.accepts(self.authorization):
            return self.answer(401)
        note("mails", **json.loads(self.body)["message"])
        self.answer(202)


def converse(connection: socket.socket, tls: ssl.SSLContext | None) -> None:
    try:
        with tls.wrap_socket(connection, server_side=True) if tls else connection as peer:
            Api(peer, ("", 0), None)  # type: ignore[arg-type]
    except (ConnectionError, ssl.SSLError):
        pass  # tests have clients refuse a certificate, and go away


def accept(listener: socket.socket, tls: ssl.SSLContext | None) -> None:
    while True:
        threading.Thread(target=converse, args=(listener.accept()[0], tls)).start()


def run_server(addresses: list[str], tls: ssl.SSLContext) -> None:
    for address in addresses:
        family = socket.AF_INET6 if ":" in address else socket.AF_INET
        for port, context in (80, None), (443, tls), (8080, None), (8443, tls):
            listener = socket.create_server((address, port), family=family)
            threading.Thread(target=accept, args=(listener, context)).start()
    with open("pid", "w") as file:
        file.write(f"{os.getpid()}\n")
    signal.pause()


def main() -> None:
    certificate, key, *addresses = sys.argv[1:]
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    for folder in sys.stdin:
        if os.fork() == 0:
            os.chdir(folder.rstrip("\n"))
            run_server(addresses, tls)


main()
