"""Network addresses as users write them, and sockets that listen there. No host means loopback."""

import socket
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import NamedTuple
from urllib.parse import urlsplit

from edgerad.core.errors import EdgeradError, UsageError

LOOPBACK = "127.0.0.1"


class Address(NamedTuple):
    """A scheme, a host and a port. As text it is `SCHEME://HOST:PORT`."""

    scheme: str
    host: str
    port: int

    def __str__(self) -> str:
        return f"{self.scheme}://{f'[{self.host}]' if ':' in self.host else self.host}:{self.port}"

    @property
    def family(self) -> socket.AddressFamily:
        return socket.AF_INET6 if ":" in self.host else socket.AF_INET


def parse_address(text: str, default_ports: Mapping[str, int]) -> Address:
    """Read `[SCHEME://][HOST][:PORT]`. `default_ports` lists the schemes allowed, the default one first."""
    forms = " or ".join(f"{scheme}://HOST:{port}" for scheme, port in default_ports.items())
    if "@" in text:  # not echoed, since it holds a password
        raise UsageError(f"an address takes no user name or password; write {forms}")
    try:
        parts = urlsplit(text if "://" in text else f"{next(iter(default_ports))}://{text}")
        host, port = parts.hostname or LOOPBACK, parts.port
        host.encode("idna")  # as every socket call will
        if host.isdigit() or parts.path.strip("/") or parts.query or parts.fragment:
            raise ValueError
        default_port = default_ports[parts.scheme]
    except (ValueError, KeyError):
        raise UsageError(f"{text!r} is no address; write {forms}") from None
    return Address(parts.scheme, host, default_port if port is None else port)


@contextmanager
def listening_on(address: Address) -> Iterator[None]:
    """Explain a failure to bind."""
    try:
        yield
    except OSError as error:
        raise EdgeradError(
            f"cannot listen on {address} ({error.strerror}); "
            "give an address of this machine and a port that no other program holds"
        ) from error


def listening_socket(address: Address) -> tuple[socket.socket, Address]:
    """A datagram socket for "udp", else one that listens; and its address, with any port 0 filled in."""
    with listening_on(address), ExitStack() as on_failure:
        if address.scheme == "udp":
            opened = on_failure.enter_context(socket.socket(address.family, socket.SOCK_DGRAM))
            opened.bind(address[1:])
        else:
            opened = socket.create_server(address[1:], family=address.family)
        on_failure.pop_all()
    return opened, address._replace(port=opened.getsockname()[1])
