#!/usr/bin/python3
"""Speaks PostgreSQL's messages to the server of the PG* variables, by the lines of standard input.

    MESSAGE | MESSAGE... => REPLY...   sends them in one write, and requires exactly these replies
    ! COMMAND                          runs it in bash
    ? TEXT                             waits until the file `events` has it, and empties that
    flood MESSAGE                      repeats it, and requires that the peer stops reading
    cancel, leave, connect             a cancel request; it closes the connection; a new one

A message is a type and its fields, where `-` is the empty name:

    Q SQL    P NAME SQL    B PORTAL NAME VALUE...    E PORTAL [ROWS]    D|C S|P NAME    S    H
    d ROW    c    f TEXT    F FUNCTION NUMBER...    X
    run SQL, for Parse, Bind and Execute    raw BYTES, with Python's escapes    N*MESSAGE, N times

A reply is a type, with D:FIRST-VALUE, E:SQLSTATE and Z:STATUS, or N*REPLY, or `end`.
ParameterStatus is left out. The text of each error is appended to the file `errors`.
"""

import os
import pathlib
import re
import select
import socket
import struct
import subprocess
import sys
import threading
import time

import psycopg

PATIENCE = 20
MAX_FLOOD = 64 << 20  # more than the kernel's buffers on the way


def string(text: str) -> bytes:
    return os.fsencode("" if text == "-" else text) + b"\0"


def values(items: list[bytes]) -> bytes:
    return struct.pack("!h", len(items)) + b"".join(struct.pack("!i", len(v)) + v for v in items)


def body_of(kind: str, rest: str) -> bytes:
    words = rest.split()
    match kind:
        case "Q" | "f":
            return string(rest)
        case "P":
            return string(words[0]) + string(rest.partition(" ")[2]) + bytes(2)
        case "B":
            return (string(words[0]) + string(words[1]) + bytes(2) +
                    values([word.encode() for word in words[2:]]) + bytes(2))
        case "E":
            return string(words[0]) + struct.pack("!i", int(words[1]) if words[1:] else 0)
        case "C" | "D":
            return words[0].encode() + string(words[1])
        case "F":
            return (struct.pack("!ihh", int(words[0]), 1, 1) +
                    values([struct.pack("!i", int(word)) for word in words[1:]]) + bytes(2))
        case "d":
            return "\t".join(words).encode() + b"\n"
    return b""


def repeated(text: str) -> tuple[int, str]:
    found = re.fullmatch(r"(\d+)\*(.*)", text)
    return (int(found[1]), found[2]) if found else (1, text)


def encode(message: str) -> bytes:
    times, message = repeated(message)
    kind, _, rest = message.partition(" ")
    if kind == "raw":
        return times * rest.encode().decode("unicode_escape").encode("latin-1")
    if kind == "run":
        return times * b"".join(map(encode, (f"P - {rest}", "B - -", "E -")))
    body = body_of(kind, rest)
    return times * (kind.encode() + struct.pack("!i", len(body) + 4) + body)


class Client:
    def __init__(self) -> None:
        self.login = psycopg.connect(sslmode="disable", client_encoding="UTF8")
        self.socket = socket.socket(fileno=os.dup(self.login.fileno()))
        self.socket.settimeout(PATIENCE)
        self.input = self.socket.makefile("rb")

    def reply(self) -> str:
        head = self.input.read(5)
        if not head:
            return "end"
        kind, body = head[:1].decode(), self.input.read(int.from_bytes(head[1:], "big") - 4)
        if kind == "E":
            fields = {part[:1]: os.fsdecode(part[1:]) for part in body.split(b"\0")}
            with open("errors", "a", errors="replace") as errors:
                print(fields[b"V"], fields[b"M"], file=errors)
            return f"E:{fields[b'C']}"
        if kind == "D":
            return "D:" + os.fsdecode(body[6:6 + int.from_bytes(body[2:6], "big")])
        return self.reply() if kind == "S" else f"Z:{body.decode()}" if kind == "Z" else kind

    def exchange(self, line: str) -> None:
        sent, _, expected = line.partition("=>")
        data = b"".join(encode(part.strip()) for part in sent.split(" | ") if part.strip())
        writer = threading.Thread(target=self.socket.sendall, args=[data], daemon=True)
        writer.start()
        got = []
        for times, wanted in map(repeated, expected.split()):
            for _ in range(times):
                got.append(self.reply())
                assert got[-1] == wanted, f"got {' '.join(got[-20:])}"
        writer.join()

    def flood(self, message: str) -> None:
        data, sent = encode(f"10000*{message}"), 0
        while select.select([], [self.socket], [], 0.3)[1]:
            sent += self.socket.send(data[sent % len(data):])
            assert sent < MAX_FLOOD, "the peer still reads"


def await_event(text: str) -> None:
    events, deadline = pathlib.Path("events"), time.monotonic() + PATIENCE
    while text not in events.read_text(errors="replace"):
        assert time.monotonic() < deadline, events.read_text(errors="replace")[-2000:]
        time.sleep(0.01)
    events.write_text("")


client = Client()
for line in filter(None, map(str.strip, os.fsdecode(sys.stdin.buffer.read()).splitlines())):
    try:
        if line.startswith("!"):
            subprocess.run(["bash", "-ec", line[1:]], check=True)
        elif line.startswith("?"):
            await_event(line[2:])
        elif line.startswith("flood "):
            client.flood(line[6:])
        elif line == "cancel":
            client.login.cancel()
        elif line == "leave":
            client.socket.shutdown(socket.SHUT_WR)
        elif line == "connect":
            client = Client()
        elif not line.startswith("#"):
            client.exchange(line)
    except (AssertionError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"{line[:300]}\n{error!r}")
