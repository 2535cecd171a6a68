"""Sends messages over UDP, or to whoever has connected over TCP. Neither ever waits for a receiver."""

import socket
from collections.abc import Sequence
from contextlib import suppress

from edgerad.core import Address, listening_socket

MAX_CLIENTS = 32


class UdpSender:
    """One datagram for each message. A host name is looked up each time, so DNS may start late."""

    def __init__(self, address: Address) -> None:
        self.address = address
        self._socket = socket.socket(address.family, socket.SOCK_DGRAM)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)  # usual on a boat's network
        self._socket.setblocking(False)

    def send(self, messages: Sequence[bytes]) -> None:
        if messages:
            _, host, port = self.address
            to = socket.getaddrinfo(host, port, self.address.family, socket.SOCK_DGRAM)[0][4]
            for message in messages:
                self._socket.sendto(message, to)

    def close(self) -> None:
        self._socket.close()


class TcpSender:
    """A listener. A client that has stopped reading is dropped once its buffers are full."""

    def __init__(self, address: Address) -> None:
        self._listener, self.address = listening_socket(address)
        self._listener.setblocking(False)
        self._clients: list[socket.socket] = []

    def send(self, messages: Sequence[bytes]) -> None:
        """Also admits new clients, so call it now and then even with no messages."""
        with suppress(BlockingIOError):
            for _ in range(MAX_CLIENTS):
                client = self._listener.accept()[0]
                client.setblocking(False)
                client.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
                self._clients.append(client)
        data, kept = b"".join(messages), list[socket.socket]()
        for client in self._clients:
            if len(kept) < MAX_CLIENTS and _delivered(client, data):
                kept.append(client)
            else:
                client.close()
        self._clients = kept

    def close(self) -> None:
        for connection in (self._listener, *self._clients):
            connection.close()


def _delivered(client: socket.socket, data: bytes) -> bool:
    try:
        with suppress(BlockingIOError):
            if not client.recv(2**16):  # whatever a plotter sends is ignored, but its leaving is not
                return False
        return client.send(data) == len(data)
    except OSError:
        return False
