#!/usr/bin/python3 -I
"""Plays a client of the gateway and the server behind it, by the script on standard input.

It listens on the address in the argument, and writes `port`. Each line is `WHO VERB [TEXT]`, with a
method of Peer as the verb. WHO starts with `client` or `server`; any suffix names another one.
Beside those there are `event TEXT`, which waits for that in the file `events`, and `run COMMAND`.

In a text, | is CR LF, {port} is the server's, {N TEXT} repeats it, and escapes are Python's.
"""

import codecs
import re
import select
import socket
import ssl
import struct
import subprocess
import sys
import time
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

PATIENCE = 20

address = sys.argv[1]
listener = socket.create_server(
    (address, 0), family=socket.AF_INET6 if ":" in address else socket.AF_INET
)
listener.settimeout(PATIENCE)
senders = ThreadPoolExecutor()


class Mismatch(Exception):
    pass


def expect(holds: bool, got: object) -> None:
    if not holds:
        raise Mismatch(f"got {got!r:.2000}")


def spell(text: str) -> bytes:
    text = text.replace("{port}", str(listener.getsockname()[1])).replace("|", "\r\n")
    text = re.sub(r"\{(\d+) ([^}]*)\}", lambda found: int(found[1]) * found[2], text)
    return codecs.decode(text, "unicode_escape").encode("latin-1")


def with_length(body: bytes) -> bytes:
    return struct.pack("!I", 4 + len(body)) + body


class Peer:
    link: socket.socket
    nonce: bytes

    def __init__(self) -> None:
        self.unread = bytearray()
        self.sending: Future[None] | None = None

    def connects(self, name: bytes, roots: str = "run-ca.pem") -> None:
        """With a name or an address, in TLS."""
        port = int(Path("gateway.port").read_text())
        self.link = socket.create_connection(("127.0.0.1", port), PATIENCE)
        self.link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if name:
            self.begins_tls(name, roots)

    def begins_tls(self, text: bytes, roots: str = "run-ca.pem") -> None:
        """The name, and then any ALPN protocols."""
        name, *protocols = text.decode().split()
        context = ssl.create_default_context(cafile=roots)
        context.options &= ~ssl.OP_IGNORE_UNEXPECTED_EOF
        context.set_alpn_protocols(protocols)
        self.link = context.wrap_socket(self.link, server_hostname=name, suppress_ragged_eofs=False)
        chosen = self.link.selected_alpn_protocol()
        expect(not protocols or chosen in protocols, chosen)

    def tunnels(self, name: bytes) -> None:
        """It trusts only the server's own CA, so others' lines go on meanwhile."""
        self.sending = senders.submit(self.connects, name, "ca.pem")

    def is_alerted(self, text: bytes) -> None:
        """The name to connect to, and the alert that refuses it."""
        name, alert = text.split(b" ", 1)

        def attempt() -> None:
            try:
                self.connects(name)
            except ssl.SSLError as error:
                expect(alert.decode() in str(error), error)
            else:
                raise Mismatch("the handshake succeeded")

        self.sending = senders.submit(attempt)

    def is_done(self, _: bytes) -> None:
        """With what went on meanwhile."""

    def reserves(self, other: bytes) -> None:
        self.link = socket.socket(socket.AF_INET6)
        self.link.bind((other.decode(), listener.getsockname()[1]))

    def stops_listening(self, _: bytes) -> None:
        listener.shutdown(socket.SHUT_RD)

    def accepts(self, certificate: bytes) -> None:
        """With a certificate's file, in TLS."""
        self.link = listener.accept()[0]
        self.link.settimeout(PATIENCE)
        self.link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if certificate:
            self.shows(certificate)

    def shows(self, certificate: bytes) -> None:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.options &= ~ssl.OP_IGNORE_UNEXPECTED_EOF
        context.load_cert_chain(certificate)
        self.link = context.wrap_socket(self.link, True, suppress_ragged_eofs=False)

    def is_distrusted(self, certificate: bytes) -> None:
        self.accepts(b"")
        self.shows_in_vain(certificate)

    def shows_in_vain(self, certificate: bytes) -> None:
        try:
            self.shows(certificate)
        except ssl.SSLError as error:
            expect("ALERT" in str(error), error)
        else:
            raise Mismatch("the handshake succeeded")

    def has_no_caller(self, _: bytes) -> None:
        expect(not select.select([listener], [], [], 0)[0], "a connection")

    def sends(self, text: bytes) -> None:
        self.link.sendall(text)

    def pours(self, text: bytes) -> None:
        """As `sends`, but others' lines go on meanwhile."""
        self.sending = senders.submit(self.link.sendall, text)

    def drips(self, text: bytes) -> None:
        for byte in text:
            self.link.sendall(bytes([byte]))
            time.sleep(0.001)

    def is_held_up(self, _: bytes) -> None:
        """Sends until the buffers on the way are full."""
        self.link.settimeout(0.5)
        try:
            for _count in range(256):
                self.link.sendall(bytes(1 << 20))
        except TimeoutError:
            self.link.settimeout(PATIENCE)
        else:
            raise Mismatch("256 MiB were taken")

    def is_cut_off(self, _: bytes) -> None:
        """Sends until that fails."""
        try:
            self.drips(bytes(PATIENCE * 1000))
        except ConnectionError:
            return
        raise Mismatch("all was taken")

    def read_more(self) -> None:
        more = self.link.recv(1 << 20)
        expect(bool(more), self.unread + b"<end>")
        self.unread += more

    def gets(self, text: bytes) -> None:
        done = 0
        while done < len(text):
            if not self.unread:
                self.read_more()
            size = min(len(self.unread), len(text) - done)
            expect(text.startswith(self.unread[:size], done), self.unread)
            del self.unread[:size]
            done += size

    def finds(self, text: bytes) -> None:
        """As `gets`, after anything."""
        while text not in self.unread:
            self.read_more()
        del self.unread[: self.unread.index(text) + len(text)]

    def gets_chunks(self, text: bytes) -> None:
        """The content, however it is cut."""
        content = bytearray()
        while len(content) < len(text):
            while b"\r\n" not in self.unread:
                self.read_more()
            line = self.unread.partition(b"\r\n")[0]
            self.gets(bytes(line) + b"\r\n")
            size = int(line, 16)
            expect(size > 0, content + b"<last chunk>")
            while len(self.unread) < size:
                self.read_more()
            content += self.unread[:size]
            del self.unread[:size]
            self.gets(b"\r\n")
        expect(content == text, content)

    def is_told(self, text: bytes) -> None:
        """A status and a part of the text, in a response of the gateway's own."""
        status, part = text.split(b" ", 1)
        self.gets(b"HTTP/1.1 " + status)
        self.finds(b"Server: reins-gateway\r\n")
        self.finds(b"\r\n\r\n")
        while b"\n" not in self.unread:
            self.read_more()
        line, _, self.unread = self.unread.partition(b"\n")
        expect(part in line, line)

    def opens(self, text: bytes) -> None:
        """With a startup packet of PostgreSQL, whose length is added."""
        self.sends(with_length(text))

    def is_opened(self, text: bytes) -> None:
        self.gets(with_length(text))

    def says(self, text: bytes) -> None:
        """A message of PostgreSQL: its type, and then its body."""
        self.sends(text[:1] + with_length(text[1:]))

    def take_message(self) -> bytes:
        while len(self.unread) < max(5, end := 1 + int.from_bytes(self.unread[1:5], "big")):
            self.read_more()
        message = bytes(self.unread[:1] + self.unread[5:end])
        del self.unread[:end]
        return message

    def hears(self, text: bytes) -> None:
        message = self.take_message()
        expect(message == text, message)

    def hears_of(self, start: bytes) -> None:
        """A message that starts so. Its SCRAM nonce is kept."""
        message = self.take_message()
        expect(message.startswith(start), message)
        self.nonce = message.rpartition(b",r=")[2]

    def challenges(self, text: bytes) -> None:
        """SCRAM's first message, from after the client's nonce."""
        self.says(b"R\0\0\0\x0br=" + self.nonce + text)

    def is_refused(self, text: bytes) -> None:
        """An SQLSTATE and a part of the gateway's own error, which is added to the file `told`."""
        sqlstate, part = text.split(b" ", 1)
        message = self.take_message()
        start = b"ESFATAL\0VFATAL\0C%s\0Mreins " % sqlstate
        expect(message.startswith(start) and part in message, message)
        with open("told", "ab") as told:
            told.write(message.replace(b"\0", b"\n"))
        self.sees(b"end")

    def sees(self, ending: bytes) -> None:
        """Nothing more, and then an `end`, a `ragged` one or a `reset`."""
        got = b"end"
        try:
            self.unread += self.link.recv(1 << 20)
        except ConnectionResetError:
            got = b"reset"
        except ssl.SSLError:
            got = b"ragged"
        expect(not self.unread and got in ending.split(b" or "), (self.unread, got))

    def is_turned_away(self, _: bytes) -> None:
        try:
            self.connects(b"")
        except ConnectionResetError:
            return
        self.sees(b"reset")

    def ends(self, _: bytes) -> None:
        """Its own side of TCP."""
        socket.socket.shutdown(self.link, socket.SHUT_WR)

    def closes(self, _: bytes) -> None:
        self.link.close()

    def closes_tls(self, _: bytes) -> None:
        assert isinstance(self.link, ssl.SSLSocket)
        self.link.setblocking(False)
        try:
            self.link.unwrap()
        except (ssl.SSLError, ConnectionError):
            pass  # its own close_notify has gone out, and that is enough
        self.link.close()

    def resets(self, _: bytes) -> None:
        self.link.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.link.close()


def await_event(text: bytes) -> None:
    deadline = time.monotonic() + PATIENCE
    while text not in (events := Path("events").read_bytes()):
        expect(time.monotonic() < deadline, events)
        time.sleep(0.005)


def play(line: str, peers: dict[str, Peer]) -> None:
    who, rest = line.split(" ", 1)
    if who == "event":
        await_event(spell(rest))
    elif who == "run":
        subprocess.run(rest, shell=True, check=True)
    else:
        verb, _, text = rest.partition(" ")
        peer = peers.setdefault(who, Peer())
        if peer.sending:
            peer.sending.result()
        if verb in ("connects", "tunnels", "accepts"):
            peer = peers[who] = Peer()
        getattr(peer, verb)(spell(text))


def main() -> None:
    peers: dict[str, Peer] = {}
    Path("port").write_text(f"{listener.getsockname()[1]}\n")
    for line in filter(None, map(str.strip, sys.stdin)):
        try:
            play(line, peers)
        except (Mismatch, OSError) as error:
            unread = [bytes(peer.unread[:500]) for peer in peers.values() if peer.unread]
            sys.exit(f"{line:.300}\n  {error!r}\n  unread: {unread}\n{Path('events').read_text()}")


main()
