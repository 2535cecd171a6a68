"""Receives the front-end's packets in a thread of its own, and queues the frames that they make."""

import select
import socket
import threading
import time
from collections import Counter
from collections.abc import Iterable

from edgerad.data.chips import Chip
from edgerad.data.pulses import Pulses
from edgerad.live.address import bound_socket, udp_address
from edgerad.sources.datagrams import BATCH, DatagramReader
from edgerad.sources.vita.assembly import Assembler
from edgerad.support.addresses import Address
from edgerad.support.shedding import SheddingQueue

Frame = Pulses | Chip
SOCKET_BYTES = 32 * 2**20
BACKLOG_BYTES = 32 * 2**20
GATHER_S, LONGEST_GATHER_S = 0.004, 0.02
_GATHERED_PACKETS = 64  # what the smallest socket buffer holds with room to spare
_AMPLE_SOCKET_BYTES = 4 * 2**20
_POLL_S = 0.2
_LAST_READS = 128  # enough to empty the largest socket buffer, yet an end to a flood


def frame_bytes(frame: Frame) -> int:
    if isinstance(frame, Chip):
        return frame.pixels.nbytes
    return frame.iq.nbytes + (0 if frame.lost is None else frame.lost.nbytes)


def gather_s(read_cost_s: float, packets_per_s: float) -> float:
    """How long packets collect between reads. A read's cost is mostly fixed, so slow boards read less."""
    return max(GATHER_S, min(10 * read_cost_s, _GATHERED_PACKETS / packets_per_s, LONGEST_GATHER_S))


class Receiver:
    """Listens from the moment that it is made. Take its frames from `frames`."""

    def __init__(self, source: str) -> None:
        self._udp, address = bound_socket(Address("udp", *udp_address(source)))
        self.source = str(address)
        self._buffer_bytes = _enlarged_buffer(self._udp)
        # An overflow sheds the whole backlog. Thinning it instead would leave no window complete.
        self.frames: SheddingQueue[Frame] = SheddingQueue(BACKLOG_BYTES, kept_bytes=0)
        self._assembler, self._shed = Assembler(), Counter[str]()
        self._stopping = False
        self._thread = threading.Thread(target=self._receive, name="receiver", daemon=True)
        self._thread.start()

    @property
    def counts(self) -> dict[str, int]:
        return {**self._assembler.counts.copy(), **self._shed.copy()}

    @property
    def advice(self) -> str:
        """What to try when packets are lost."""
        if self._buffer_bytes >= _AMPLE_SOCKET_BYTES:
            return "check the link"
        return (
            f"check the link, and as the receive buffer is only {self._buffer_bytes >> 10} KB, "
            f"run: sudo sysctl -w net.core.rmem_max={_AMPLE_SOCKET_BYTES}"
        )

    def stop(self) -> None:
        """Queue all that has arrived, then close `frames`."""
        self._stopping = True
        self._thread.join()

    def count_shed(self, frames: Iterable[Frame]) -> None:
        for frame in frames:
            self._shed.update(shed_blocks=1, shed_pulses=0 if isinstance(frame, Chip) else len(frame.iq))

    def _receive(self) -> None:
        try:
            reader, waiter = DatagramReader(self._udp), select.poll()
            waiter.register(self._udp, select.POLLIN)
            cost_s, pause_s = 0.0, GATHER_S
            while not self._stopping:
                pending = self._assembler.pending
                if waiter.poll(1000 * (self._assembler.hold_s if pending else _POLL_S)):
                    start_s, count = time.thread_time(), self._read(reader)
                    cost_s += (time.thread_time() - start_s - cost_s) / 32
                    pause_s = gather_s(cost_s, max(count, 1) / pause_s)
                    if count < BATCH // 2:
                        time.sleep(pause_s)
                elif pending:
                    self._queue(self._assembler.flush(time.monotonic()))
            for _ in range(_LAST_READS):
                if self._read(reader) < BATCH:
                    break
            self._queue(self._assembler.flush())
        finally:
            self._udp.close()
            self.frames.close()

    def _read(self, reader: DatagramReader) -> int:
        rows, sizes = reader.read()
        if len(sizes):
            self._queue(self._assembler.feed(rows, sizes, time.monotonic()))
        return len(sizes)

    def _queue(self, frames: Iterable[Frame]) -> None:
        for frame in frames:
            self.count_shed(self.frames.put(frame, frame_bytes(frame)))


def _enlarged_buffer(udp: socket.socket) -> int:
    """Ask for a large receive buffer, and read back what was given, since Linux caps it silently."""
    for size in (SOCKET_BYTES, SOCKET_BYTES // 8):
        try:
            udp.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, size)
            break
        except OSError:  # macOS refuses what is over its limit
            continue
    return udp.getsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF)
