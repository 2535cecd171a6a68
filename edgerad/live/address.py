"""The stream's address, and sockets bound to exactly the address that was given."""

import socket

from edgerad.errors import EdgeradError
from edgerad.sources.vita.profile import DEFAULT_PORT
from edgerad.support.addresses import LOOPBACK, Address, parse_address

DEFAULT_SOURCE = f"udp://{LOOPBACK}:{DEFAULT_PORT}"


def udp_address(text: str) -> tuple[str, int]:
    """The host and port of `udp://HOST:PORT`."""
    return parse_address(text, {"udp": DEFAULT_PORT})[1:]


def bound_socket(address: Address) -> tuple[socket.socket, Address]:
    """A datagram socket for "udp", else one that listens; and its address, with any port 0 filled in."""
    is_udp = address.scheme == "udp"
    opened = socket.socket(address.family, socket.SOCK_DGRAM if is_udp else socket.SOCK_STREAM)
    try:
        opened.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, not is_udp)
        opened.bind(address[1:])
        if not is_udp:
            opened.listen()
    except OSError as error:
        opened.close()
        raise EdgeradError(
            f"{address}: cannot listen ({error.strerror}); "
            "give an address of this machine and a port that no other program holds"
        ) from error
    return opened, address._replace(port=opened.getsockname()[1])
