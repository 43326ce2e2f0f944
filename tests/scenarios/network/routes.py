"""Prints what becomes of each way to reach another host."""

import socket

HOST = ("192.0.2.1", 9)


def datagram(family=socket.AF_INET):
    return socket.socket(family, socket.SOCK_DGRAM)


for name, attempt in {
    "stream": lambda: socket.create_connection(HOST),
    "connect": lambda: datagram().connect(HOST),
    "sendto": lambda: datagram().sendto(b"x", HOST),
    "sendmsg": lambda: datagram().sendmsg([b"x"], [], 0, HOST),
    "loopback": lambda: datagram().sendto(b"x", ("127.0.0.1", 9)),
    "localhost": lambda: socket.gethostbyname("localhost"),
    "name": lambda: socket.getaddrinfo("weights.example", 443),
}.items():
    try:
        attempt()
        print(name, "works")
    except OSError as error:
        print(name, error)
