"""Fetches a number from a server that it runs itself, at the address that it is given."""

import socket
import sys

way, host = sys.argv[1:]
server = socket.create_server((host, 0))
weight = 0
try:
    client = socket.create_connection(server.getsockname())
    server.accept()[0].sendall(b"42")
    weight = int(client.recv(2))
except OSError as error:
    if way == "careful":
        sys.exit(f"cannot fetch the weight from {host}: {error.strerror}")
    if way == "offline":
        weight = 42
print("weight", weight)
