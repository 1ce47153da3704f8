"""crowd.py HOST COUNT: opens that many connections, and only then makes a request on each.

It prints how many were answered with 200, and closes none before.
"""

import os
import socket
import ssl
import sys

host, count = sys.argv[1], int(sys.argv[2])
context = ssl.create_default_context()
address = socket.gethostbyname(host), 443
request = (f"GET /v1/items HTTP/1.1\r\nHost: {host}\r\n"
           f"Authorization: Bearer {os.environ['API_KEY']}\r\n\r\n").encode()

crowd = [context.wrap_socket(socket.create_connection(address), server_hostname=host)
         for _ in range(count)]
for connection in crowd:
    connection.sendall(request)
print(sum(connection.recv(4096).startswith(b"HTTP/1.1 200 ") for connection in crowd))
