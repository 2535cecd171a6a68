"""`edgerad run` on one core, fed a DCA1000 stream of 300 Mbit/s over loopback from another core.

python benchmarks/raw_live.py [SECONDS]     by default 300. Linux only
"""

import os
import socket
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from edgerad_sim.raw.kits import MmWave
from edgerad_sim.raw.wire import DCA1000_BYTES
from edgerad_sim.sea.conditions import named_scene
from live import OTHER_CORES, running

LOOP_S = 1.82  # 91 bursts, which are whole packets
BATCH = 40  # packets in one system call, which the kernel splits
UDP_SEGMENT = 103


class Board(MmWave):
    """Four receivers of 256 samples, and 184 chirps in each 20 ms: 301 Mbit/s."""

    transmitters, burst = 1, (184, 200)


def send(payloads, address, seconds, packets_per_s, each_second):
    """The simulator's own sender would take more than its core at this rate."""
    packets, total = np.empty((BATCH, 10 + DCA1000_BYTES), np.uint8), int(seconds * packets_per_s)
    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.setsockopt(socket.IPPROTO_UDP, UDP_SEGMENT, packets.shape[1])
        start_s = time.monotonic()
        for first in range(0, total, BATCH):
            numbers = np.arange(first, first + BATCH)
            packets[:, :4] = (numbers + 1).astype("<u4")[:, None].view(np.uint8)
            packets[:, 4:10] = (numbers * DCA1000_BYTES).astype("<u8")[:, None].view(np.uint8)[:, :6]
            packets[:, 10:] = payloads[numbers % len(payloads)]
            time.sleep(max(start_s + first / packets_per_s - time.monotonic(), 0))
            udp.sendto(packets, address)
            if first % int(packets_per_s) < BATCH:
                each_second()
    return first + BATCH, time.monotonic() - start_s


def main(folder, seconds):
    os.sched_setaffinity(0, OTHER_CORES or os.sched_getaffinity(0))
    radar = MmWave.usual_scene | {"prf_hz": 10_000.0, "cells": 240}
    board = Board(named_scene("moderate", ["40,0,0"], **radar))
    payloads = (
        np.concatenate([counts for _, counts in board.blocks(LOOP_S)])
        .view(np.uint8)
        .reshape(-1, DCA1000_BYTES)
    )
    memory_mb = []

    def each_second():
        memory_mb.append(run.memory_mb())
        run.chunks.clear()

    with running("sea", "--radar", board.describe(folder), "--records", "track", scheme="dca1000") as run:
        cpu_s = run.cpu_s()
        count, took_s = send(payloads, run.address[1:], seconds, len(payloads) / LOOP_S, each_second)
        load, peak_mb = (run.cpu_s() - cpu_s) / took_s, run.memory_mb("VmHWM")
        status = run.stop()
    pulses = count * DCA1000_BYTES // (4 * board.receivers * board.length)
    quarters = ", ".join(f"{np.median(part):.0f}" for part in np.array_split(memory_mb, 4))
    print(
        f"{8e-6 * count * DCA1000_BYTES / took_s:.0f} Mbit/s for {took_s:.0f} s, {status['cells']} cells: "
        f"{count - status['packets']} of {count:,} packets and {pulses - status['pulses']} pulses missing, "
        f"{status['shed_blocks']} blocks shed, {status['refused_frames']} refused, "
        f"{status['windows']:,} windows scored; {load:.0%} of a core; "
        f"{quarters} MB by quarter, peak {peak_mb:.0f}; {status['ended']}"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name), float(sys.argv[1]) if sys.argv[1:] else 300)
