"""Talks to itself over loopback, on a fixed port or a free one."""

import socket
import sys

way = sys.argv[1]
server = socket.socket()
try:
    server.bind(("127.0.0.1", 0 if way == "free" else 29500))
except OSError as error:
    if way == "careless":
        raise
    if way == "terse":
        sys.exit(f"bind failed with error {error.errno}")
    if way == "careful":
        sys.exit(f"cannot listen on port 29500: {error.strerror}")
    server.bind(("127.0.0.1", 0))
server.listen()
socket.create_connection(server.getsockname()).sendall(b"42")
print("got", server.accept()[0].recv(2).decode())
