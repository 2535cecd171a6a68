"""A front-end, a sink and a runtime on loopback, for the tests of the live stream."""

import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass, field

import edgerad
from edgerad.live import PulsePacker, RunSettings, Runtime, udp_address

ANY_PORT = "udp://127.0.0.1:0"


@dataclass(kw_only=True)
class Collector(edgerad.Sink):
    name = "collector"
    batches: list = field(default_factory=list, init=False)

    def write(self, records):
        self.batches.append(records)

    def of(self, kind):
        return [record for records in self.batches[:] if records.kind == kind for record in records]


def until(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.002)
    return found


@contextmanager
def running(model, *sinks, **settings):
    """A runtime that gives every window to its `.collected`."""
    chosen = RunSettings(**{"model": str(model), "source": ANY_PORT, "control": False} | settings)
    collected = Collector()
    with Runtime(chosen, [collected, *sinks], everything=True) as runtime:
        runtime.collected = collected
        yield runtime


def packets_of(capture, first=0, stop=2**62, packer=None):
    part = capture.between(first, stop)
    packer = packer or PulsePacker(capture.radar, capture.cell_count, next(part.blocks(1)).iq.dtype)
    return packer.context(first) + [packet for block in part.blocks() for packet in packer.packets(block)]


def send(packets, source, received=None):
    """Send in bursts that the smallest socket buffer holds. `received()` tells when one has been read."""
    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        for start in range(0, len(packets), 64):
            expected = received() + len(packets[start : start + 64]) if received else 0
            for packet in packets[start : start + 64]:
                udp.sendto(packet, udp_address(source))
            until(lambda expected=expected: received() >= expected) if received else time.sleep(0.01)


def feed(runtime, packets):
    send(packets, runtime.source, lambda: runtime.status()["packets"])


def comparable(records, *others):
    return [{k: v for k, v in record.items() if k not in ("input", *others)} for record in records]


@contextmanager
def command(*words, **options):
    """`edgerad WORDS` as a process that is listening on its `.source`."""
    line = [sys.executable, "-m", "edgerad", *map(str, words), "--source", ANY_PORT]
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True, **options) as process:
        try:
            first = process.stderr.readline()
            assert first.startswith("edgerad: listening on udp://"), first
            process.source = first.split()[3]
            yield process
        finally:
            process.kill()
