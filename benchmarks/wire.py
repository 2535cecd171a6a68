"""The share of one core that packing and assembling take at 1 kHz, with and without a bad link.

python benchmarks/wire.py
"""

import itertools
import time

import numpy as np

from edgerad import Capture, Radar
from edgerad.live import Assembler
from edgerad.shared.udp import gather_s
from edgerad_sim.link import Link
from edgerad_sim.sender import pulse_bursts, with_faults

SECONDS, ROW_BYTES = 3, 1504
LINKS = {"clean": Link(), "1% lost, repeated and reordered": Link(drop=0.01, repeat=0.01, reorder=0.01)}


def shares_of_a_core(cells, link):
    capture = Capture.from_array(np.ones((SECONDS * 1000, cells, 2), np.int16), Radar(1000))
    start = time.process_time()
    bursts = list(with_faults(pulse_bursts(capture, link), link))
    packing_s, assembling_s = time.process_time() - start, 0
    assembler = Assembler()
    batch_s = gather_s(sum(len(burst.packets) for burst in bursts) / SECONDS)
    for tick, batch in itertools.groupby(bursts, lambda burst: burst.time_s // batch_s):
        packets = [packet for burst in batch for packet in burst.packets]
        data = np.frombuffer(b"".join(packet.ljust(ROW_BYTES) for packet in packets), np.uint8)
        sizes = np.array([*map(len, packets)], int)
        start = time.process_time()
        assembler.feed(data.reshape(-1, ROW_BYTES), sizes, tick * batch_s)
        assembling_s += time.process_time() - start
    return packing_s / SECONDS, assembling_s / SECONDS


if __name__ == "__main__":
    for cells, (name, link) in itertools.product((14, 256, 4096), LINKS.items()):
        packing, assembling = shares_of_a_core(cells, link)
        print(f"{cells:5} cells, {name:32} packing {packing:5.1%}, assembling {assembling:5.1%}")
