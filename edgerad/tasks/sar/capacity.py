"""How many chips a second this machine keeps up with."""

import time
from contextlib import closing

import numpy as np

from edgerad import Array, Chip, Model, Pipeline, Table
from edgerad.deploy.capacity import USABLE_LOAD, Trial
from edgerad.sources.vita.profile import chip_packets
from edgerad.tasks.sar.task import CHIP_BATCH


def sar_capacity(model: Model, seconds: float, side: int = 128) -> list[Table]:
    """The time for a chip of `side` pixels that comes by itself over the wire, and for one in a batch."""
    chips = [Chip(pixels) for pixels in _speckled_blocks(min(CHIP_BATCH, 1 + 2**22 // side**2), side)]
    with closing(Trial(model)) as trial:
        trial.feed(chip_packets(chips[0], 0.0), 0.0)
        trial.restart_clocks()
        count = 0
        while trial.total_s < seconds / 2:
            count += 1
            trial.feed(chip_packets(chips[count % len(chips)], count), count)
    live_s = trial.total_s / count
    pipeline, count, start_s = Pipeline(model), 0, time.process_time()
    while (spent_s := time.process_time() - start_s) < seconds / 2 or not count:
        count += len(pipeline.classify(chips).records("bench"))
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


def _speckled_blocks(count: int, side: int) -> Array:
    """(chip, range, cross-range): speckle with a bright block in the middle, for an extractor to find."""
    pixels = np.random.default_rng(0).rayleigh(1.0, (count, side, side)).astype(np.float32)
    middle = slice(side * 7 // 16, side * 9 // 16)
    pixels[:, middle, middle] *= 8
    return pixels
