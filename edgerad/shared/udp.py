"""What the sources that listen for datagrams share."""

import math
import select
import socket
import time
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar

from edgerad.core import DEFAULT_PORT, Array, Frame, Source, listening_socket, parse_address
from edgerad.shared.datagrams import BATCH, DatagramReader

SOCKET_BYTES = 32 * 2**20
SHORTEST_GATHER_S, LONGEST_GATHER_S = 0.004, 0.1
_GATHER_GROWTH = 1.2  # from one read to the next, so that a sender's bursts are met before the pause is long
_AMPLE_SOCKET_BYTES = 4 * 2**20  # below this, a report of loss advises a larger buffer
_POLL_S = 0.2
_LAST_READS = 128  # enough to empty the largest socket buffer, and bounded in case packets keep coming


def gather_s(packets_per_s: float, packet_bytes: int = 1_472, socket_bytes: int = SOCKET_BYTES) -> float:
    """How long packets may collect between reads. Most of a read's cost is in waking, so reads are few."""
    # Linux may charge a packet twice its size, and some. Half the buffer is left for a read that comes late.
    most_packets = min(socket_bytes / 2 / (2 * packet_bytes + 1_024), 0.75 * BATCH)
    return max(SHORTEST_GATHER_S, min(most_packets / packets_per_s, LONGEST_GATHER_S))


@dataclass(kw_only=True)
class UdpSource(Source):
    """Reads datagrams in batches, and gives them to an assembler."""

    default_port: ClassVar[int]

    def __post_init__(self) -> None:
        super().__post_init__()
        self._address = parse_address(self.address, {self.name: self.default_port})

    @abstractmethod
    def new_assembler(self) -> Any:
        """An object with `feed`, `flush`, `pending`, `hold_s` and `counts`, as `Assembler` has."""

    def open(self) -> None:
        self._udp, bound = listening_socket(self._address._replace(scheme="udp"))
        self.address = str(bound._replace(scheme=self.name))
        if (size := _enlarged_buffer(self._udp)) < _AMPLE_SOCKET_BYTES:
            self.loss_advice += (
                f", and as the receive buffer is only {size >> 10} KB, "
                f"run: sudo sysctl -w net.core.rmem_max={_AMPLE_SOCKET_BYTES}"
            )
        self._reader, self._waiter = DatagramReader(self._udp), select.poll()
        self._assembler = self.new_assembler()
        self._waiter.register(self._udp, select.POLLIN)
        self.counts, self._socket_bytes, self._pause_s = self._assembler.counts, size, SHORTEST_GATHER_S

    def read(self) -> Iterator[Frame]:
        pending = self._assembler.pending
        if self._waiter.poll(1000 * (self._assembler.hold_s if pending else _POLL_S)):
            sizes, frames = self._batch()
            yield from frames
            allowed_s = gather_s(max(len(sizes), 1) / self._pause_s, sizes.max(initial=0), self._socket_bytes)
            self._pause_s = min(allowed_s, _GATHER_GROWTH * self._pause_s)
            if len(sizes) < BATCH:
                time.sleep(self._pause_s)
        elif pending:
            yield from self._assembler.flush(time.monotonic())
        else:  # a stream that begins again may be much faster
            self._pause_s = SHORTEST_GATHER_S

    def close(self) -> Iterator[Frame]:
        with self._udp:
            for _ in range(_LAST_READS):
                sizes, frames = self._batch()
                yield from frames
                if len(sizes) < BATCH:
                    break
        yield from self._assembler.flush(math.inf)

    def _batch(self) -> tuple[Array, Iterable[Frame]]:
        rows, sizes = self._reader.read()
        return sizes, self._assembler.feed(rows, sizes, time.monotonic()) if len(sizes) else ()


def _enlarged_buffer(udp: socket.socket) -> int:
    """Ask for a large receive buffer, and read back what was given, since Linux caps it silently."""
    for size in (SOCKET_BYTES, SOCKET_BYTES // 8):
        with suppress(OSError):  # macOS refuses what is over its limit
            udp.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, size)
            break
    return udp.getsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF)


def udp_address(text: str) -> tuple[str, int]:
    """The host and port of `udp://HOST:PORT`."""
    return parse_address(text, {"udp": DEFAULT_PORT})[1:]
