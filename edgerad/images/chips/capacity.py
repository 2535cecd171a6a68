"""How many chips a second this machine keeps up with."""

import time
from collections.abc import Iterator
from functools import partial
from itertools import cycle

import numpy as np

from edgerad.core import Array, Model, Pipeline, Table
from edgerad.images.chips.task import CHIP_BATCH
from edgerad.images.chips.wire import chip_packets
from edgerad.images.data.chips import Chip
from edgerad.shared.capacity import USABLE_LOAD, cpu_s_for_each, trial

SHORTEST_INTERVAL_S, LINK_PIXELS_A_SECOND = 0.02, 1e6  # live chips are sent slowly enough to arrive singly


def sar_capacity(model: Model, seconds: float, side: int = 128) -> list[Table]:
    """The time for a chip of `side` pixels that comes by itself over the wire, and for one in a batch."""
    chips = [Chip(pixels) for pixels in _speckled_blocks(min(CHIP_BATCH, 1 + 2**22 // side**2), side)]
    pipeline, count, start_s = Pipeline(model), 0, time.process_time()
    while (spent_s := time.process_time() - start_s) < seconds / 2 or not count:
        count += len(pipeline.classify(chips).records("bench"))
    interval_s = max(SHORTEST_INTERVAL_S, 10 * spent_s / count, side**2 / LINK_PIXELS_A_SECOND)
    with trial(model, partial(_one_by_one, chips, interval_s)) as runtime:
        live_s = cpu_s_for_each(runtime, "chips", 2, max(seconds / 2 / interval_s, 2))["load"]
    rows = [
        {"fed": fed, "ms_a_chip": round(1000 * chip_s, 3), "chips_a_second": round(1 / chip_s)}
        for fed, chip_s in (("live, one by one", live_s), ("from memory, in batches", spent_s / count))
    ]
    most = int(USABLE_LOAD / live_s)
    note = f"This machine keeps up with about {most:,} live chips a second on one core, with a margin."
    return [
        Table(f"One core for {model.id} on chips of {side} x {side}", rows),
        Table("Capacity", [{"chips_a_second": most}], note),
    ]


def _one_by_one(chips: list[Chip], interval_s: float) -> Iterator[tuple[float, list[bytes]]]:
    for number, chip in enumerate(cycle(chips)):
        packets = chip_packets(chip, number)
        for start in range(0, len(packets), 64):  # what the smallest socket buffer holds
            yield (number + start / len(packets)) * interval_s, packets[start : start + 64]


def _speckled_blocks(count: int, side: int) -> Array:
    """(chip, range, cross-range): speckle with a bright block in the middle, for an extractor to find."""
    pixels = np.random.default_rng(0).rayleigh(1.0, (count, side, side)).astype(np.float32)
    middle = slice(side * 7 // 16, side * 9 // 16)
    pixels[:, middle, middle] *= 8
    return pixels
