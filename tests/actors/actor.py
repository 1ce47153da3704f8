#!/usr/bin/python3 -IS
"""Takes a few of the probe's orders, and does them as Python programs do: each in a thread."""

import errno
import os
import socket
import subprocess
import sys
import threading


def perform(action: str, *words: str) -> object:
    if action == "pid":
        return os.getpid()
    if action == "exit":
        os._exit(int(words[0]))
    elif action == "read":
        open(words[0]).close()
    elif action == "unlink":
        os.unlink(words[0])
    elif action == "exec":
        subprocess.run(words, stdout=subprocess.DEVNULL, check=True)
    elif action == "connect":
        with socket.socket() as connection:
            connection.connect((words[0], int(words[1])))
    return "ok"


def reply(words: list[str]) -> None:
    try:
        print(perform(*words), flush=True)
    except OSError as error:
        print(errno.errorcode[error.errno], flush=True)


for line in sys.stdin:
    thread = threading.Thread(target=reply, args=[line.rstrip("\n").split("\t")])
    thread.start()
    thread.join()
