"""Raw samples on the wire, as a DCA1000, a DIFI digitiser, GNU Radio and a pipe carry them."""

import itertools
import struct
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from edgerad import Address, EdgeradError, UsageError, needs_extra, parse_address, sample_bytes
from edgerad.live import DEFAULT_PORT
from edgerad_sim.link import Link
from edgerad_sim.raw.front_ends import FrontEnd
from edgerad_sim.raw.kits import Infineon, MmWave
from edgerad_sim.sender import CONTEXT_EVERY_S, Burst, paced, send

PORTS = {"udp": DEFAULT_PORT, "dca1000": 4098, "zmq": 5555, "zmq-pull": 5555}
DCA1000_BYTES, _MESSAGE_BYTES = 1456, 8192
_DIFI = struct.Struct(">HHIIIIQ")  # flags, words, stream, OUI, class, seconds, picoseconds
_DIFI_OUI, _DIFI_DATA, _DIFI_CONTEXT = 0x006A621E, 0x1860, 0x4960  # with UTC timestamps
_DIFI_FORMATS = {"ci16_le": 0xA00003CF, "ri16_le": 0x800003CF, "cf32_le": 0xAE0007DF}
_JOIN_S = 0.5  # a PUB socket drops what it is given before a subscriber has joined

Chunk = tuple[float, int, bytes]  # when it is due, the bytes before it since the last restart, its bytes


def send_raw(
    front_end: FrontEnd, seconds: float, to: str, link: Link, watch: Callable[..., Iterable[Burst]]
) -> int:
    """Send in real time, and return the number of packets. `watch` sees each burst on its way."""
    if to == "-":
        bursts = (Burst(due_s, [data]) for due_s, _, data in chunks(front_end, seconds, _MESSAGE_BYTES, link))
        return _send_each(watch(bursts), link, _write_out)
    address = parse_address(to, PORTS)
    if address.scheme == "dca1000":
        return send(watch(dca1000_bursts(chunks(front_end, seconds, DCA1000_BYTES, link))), address, link)
    if address.scheme == "udp":
        return send(watch(difi_bursts(front_end, seconds, link)), address, link)
    pieces = chunks(front_end, seconds, _MESSAGE_BYTES, link)
    return _send_messages(watch(zmq_bursts(pieces, sample_bytes(front_end.datatype))), address, link)


def chunks(front_end: FrontEnd, seconds: float, size: int, link: Link) -> Iterator[Chunk]:
    """The stream in pieces of `size` bytes. A stall loses them, and a restart counts from 0 again."""
    rest, offset, run, due_s = b"", 0, 0, 0.0
    for time_s, counts in front_end.blocks(seconds):
        if link.restart_every and time_s // link.restart_every > run:
            if link.is_down(time_s):
                continue
            rest, offset, run = b"", 0, int(time_s // link.restart_every)
        data, span_s = rest + counts.tobytes(), len(counts) / front_end.scene.prf_hz
        for start in range(0, len(data) - size + 1, size):
            if not link.is_down(due_s := time_s + span_s * start / len(data)):
                yield due_s, offset, data[start : start + size]
            offset += size
        rest = data[len(data) // size * size :]
    if rest:
        yield due_s, offset, rest


def dca1000_bursts(pieces: Iterable[Chunk]) -> Iterator[Burst]:
    for due_s, offset, data in pieces:
        number = (offset // DCA1000_BYTES + 1) % 2**32
        yield Burst(due_s, [number.to_bytes(4, "little") + offset.to_bytes(6, "little") + data])


def zmq_bursts(pieces: Iterable[Chunk], item_bytes: int) -> Iterator[Burst]:
    """With the header of GNU Radio's "Pass Tags", and no tag in it."""
    for due_s, offset, data in pieces:
        yield Burst(due_s, [struct.pack("<HBQQ", 0x5FF0, 1, offset // item_bytes, 0) + data])


def difi_bursts(
    front_end: FrontEnd, seconds: float, link: Link, start_s: int | None = None
) -> Iterator[Burst]:
    """Each packet has the time of its first sample, so none spans the pause after a pulse."""
    if isinstance(front_end, MmWave | Infineon):
        raise UsageError("this kit does not send VITA 49; use --to dca1000://HOST:PORT for TI's, or --to -")
    start_s, rate_hz, prf_hz = start_s or int(time.time()), front_end.sample_rate_hz, front_end.scene.prf_hz
    size, numbers, context_s = sample_bytes(front_end.datatype), itertools.count(), -CONTEXT_EVERY_S
    step = (link.mtu - 28 - _DIFI.size) // 8 * 8 // size
    hertz = (round(value * 2**20) for value in (rate_hz, 0, front_end.scene.carrier_hz, 0, 0, rate_hz, 0))
    context = struct.pack(">II7qIII4x", 0xFBB98000, 100, *hertz, 0, 0, _DIFI_FORMATS[front_end.datatype])

    def packet(flags: int, time_s: float, payload: bytes) -> bytes:
        stream = 1 + int(time_s // (link.restart_every or seconds + 1))
        whole_s, picoseconds = divmod(round(time_s * 1e12), 10**12)
        words, kind = (_DIFI.size + len(payload)) // 4, flags == _DIFI_CONTEXT
        return _DIFI.pack(flags, words, stream, _DIFI_OUI, kind, start_s + whole_s, picoseconds) + payload

    for first_s, counts in front_end.blocks(seconds):
        for row, values in enumerate(counts.astype(counts.dtype.newbyteorder(">")).view(np.uint8)):
            if link.is_down(time_s := first_s + row / prf_hz):
                continue
            packets = []
            for at in range(0, front_end.length, step):
                payload = values[at * size :][: step * size].tobytes()
                packets.append(packet(_DIFI_DATA | next(numbers) % 16, time_s + at / rate_hz, payload))
            if time_s >= context_s + CONTEXT_EVERY_S:
                packets, context_s = [packet(_DIFI_CONTEXT, time_s, context), *packets], time_s
            yield Burst(time_s, packets)


def _write_out(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def _send_each(bursts: Iterable[Burst], link: Link, deliver: Callable[[bytes], object]) -> int:
    """Over a stream that keeps its order, so that packets are only ever dropped."""
    count = 0
    for packets in paced(bursts, replace(link, repeat=0.0, reorder=0.0)):
        for packet in packets:
            deliver(packet)
        count += len(packets)
    return count


def _send_messages(bursts: Iterable[Burst], address: Address, link: Link) -> int:
    with needs_extra("zmq", "Sending over ZeroMQ"):
        import zmq

    with zmq.Context() as context, context.socket(zmq.PUB if address.scheme == "zmq" else zmq.PUSH) as sink:
        sink.linger = 2000
        try:
            sink.bind(str(address._replace(scheme="tcp")))
        except zmq.ZMQError as error:
            raise EdgeradError(f"{address}: {error}; give a free port of this machine") from error
        time.sleep(_JOIN_S)
        return _send_each(bursts, link, sink.send)
