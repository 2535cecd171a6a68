"""The front-end on the wire: frames as timed packets, the faults of a bad link, and a paced socket."""

import heapq
import itertools
import math
import random
import socket
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from edgerad import Address, Capture, Chip, EdgeradError
from edgerad.live import PulsePacker, chip_packets
from edgerad_sim.link import Link

CONTEXT_EVERY_S = 0.1
LONGEST_DELAY_S = 0.005  # of a reordered packet
# After a hold-up the sender catches up at this multiple of its rate, since one burst would overflow the
# receiver's buffer.
_CATCH_UP = 3
_BURST_S = 0.002  # at most this much of a late stream is sent at once
_BLOCK_SAMPLES = 2**16


class Burst(NamedTuple):
    """Packets that are due together, this long after the start."""

    time_s: float
    packets: list[bytes]


def pulse_bursts(capture: Capture, link: Link) -> Iterator[Burst]:
    """Each pulse's packets, with context among them. A restart renumbers the pulses and keeps the time."""
    radar, start = capture.radar, capture.first_pulse
    if radar.start_utc_s is None:
        radar = replace(radar, start_utc_s=time.time() - start / radar.prf_hz)
    assert radar.start_utc_s is not None
    run_pulses = math.ceil(link.restart_every * radar.prf_hz) if link.restart_every else capture.stop_pulse
    for first in range(start, capture.stop_pulse, run_pulses):
        origin = 0 if first == start else first
        run_radar = replace(radar, start_utc_s=radar.start_utc_s + origin / radar.prf_hz)
        packer, context_s = None, -math.inf
        for block in capture.between(first, first + run_pulses).blocks(_block_pulses(capture)):
            packer = packer or PulsePacker(
                run_radar, block.cell_count, block.iq.dtype, link.mtu, fresh=not origin
            )
            renumbered = replace(block, first_pulse=block.first_pulse - origin)
            for pulse, packets in enumerate(packer.by_pulse(renumbered), block.first_pulse):
                time_s = (pulse - start) / radar.prf_hz
                if link.is_down(time_s):
                    continue
                if time_s >= context_s + CONTEXT_EVERY_S:
                    packets[:0], context_s = packer.context(pulse - origin), time_s
                yield Burst(time_s, packets)


def _block_pulses(capture: Capture) -> int:
    """Few enough that packing them does not hold the stream up."""
    return min(256, max(16, _BLOCK_SAMPLES // capture.cell_count))


def chip_bursts(chips: Iterable[Chip], per_s: float, link: Link) -> Iterator[Burst]:
    """Each chip's packets, spread over the first half of its interval."""
    start_utc_s, count = time.time(), 0
    for number, chip in enumerate(chips):
        time_s = number / per_s
        if not link.is_down(time_s):
            packets = chip_packets(chip, start_utc_s + time_s, link.mtu, count)
            count += len(packets)
            for index, packet in enumerate(packets):
                yield Burst(time_s + index / len(packets) / per_s / 2, [packet])


def with_faults(bursts: Iterable[Burst], link: Link) -> Iterator[Burst]:
    """The bursts as they leave a link that drops, repeats and delays packets."""
    if not (link.drop or link.repeat or link.reorder):
        yield from bursts
        return
    draw = random.Random(link.seed).random
    delayed: list[Burst] = []
    for time_s, packets in bursts:
        while delayed and delayed[0].time_s < time_s:
            yield heapq.heappop(delayed)
        prompt = []
        for packet in packets:
            for copy in itertools.repeat(packet, 0 if draw() < link.drop else 1 + (draw() < link.repeat)):
                if draw() < link.reorder:
                    heapq.heappush(delayed, Burst(time_s + LONGEST_DELAY_S * draw(), [copy]))
                else:
                    prompt.append(copy)
        yield Burst(time_s, prompt)
    yield from sorted(delayed)


def paced(bursts: Iterable[Burst], link: Link) -> Iterator[list[bytes]]:
    """The packets that get through the link, each when it is due."""
    start_s, last_due_s, paced_s = None, 0.0, 0.0
    for time_s, packets in with_faults(bursts, link):
        start_s = start_s or time.monotonic()
        now_s, due_s = time.monotonic() - start_s, time_s / link.speed
        paced_s = max(due_s, paced_s + (due_s - last_due_s) / _CATCH_UP, now_s - _BURST_S)
        last_due_s = due_s
        if paced_s > now_s:
            time.sleep(paced_s - now_s)
        yield packets


def send(bursts: Iterable[Burst], to: Address, link: Link) -> int:
    """Send in real time, whether or not anything listens, and return the number of packets."""
    count, address = 0, None
    with socket.socket(to.family, socket.SOCK_DGRAM) as udp:
        for packets in paced(bursts, link):
            try:
                address = address or socket.getaddrinfo(to.host, to.port, to.family)[0][4]
                for packet in packets:
                    udp.sendto(packet, address)
            except OSError as error:
                raise EdgeradError(f"{to}: {error.strerror}; check the address and the network") from error
            count += len(packets)
    return count
