#!/usr/bin/python3 -I
"""A mock of a chat completions endpoint, on loopback.

In the current folder, it writes `port` and the latest `request`, and answers with the status and
the message in `reply`.
"""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path


class Chat(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = {"path": self.path, "key": self.headers["Authorization"], "body": body}
        Path("request").write_text(json.dumps(request))
        status, content = Path("reply").read_text().split(" ", 1)
        if status == "never":
            self.rfile.read()
            return
        self.send_response(int(status))
        self.end_headers()
        message = {"role": "assistant", "content": content}
        self.wfile.write(json.dumps({"choices": [{"index": 0, "message": message}]}).encode())


with HTTPServer(("127.0.0.1", 0), Chat) as server:
    Path("port").write_text(f"{server.server_port}\n")
    server.serve_forever()
