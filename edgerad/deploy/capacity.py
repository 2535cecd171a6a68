"""How much this machine keeps up with, from the CPU time that the real stages take on made-up input."""

import math
import os
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

import numpy as np

from edgerad.data.arrays import Array
from edgerad.data.chips import Chip
from edgerad.data.pulses import MAX_CELLS, Pulses, Radar
from edgerad.data.records import Verdicts
from edgerad.errors import naming
from edgerad.live import Assembler, PulsePacker, chip_packets
from edgerad.live.receiver import GATHER_S
from edgerad.model.loading import Model
from edgerad.pipeline.features import CHIP_BATCH
from edgerad.pipeline.inference import new_tracker
from edgerad.pipeline.pipeline import Pipeline
from edgerad.sinks.text import JsonLinesSink
from edgerad.support.progress import progress
from edgerad.support.tables import Table

# The rest of a core is for what is not timed here: the socket, waking threads, cold caches and swaps.
USABLE_LOAD = 0.5
CELL_COUNTS = (64, 256, 1024, 4096, MAX_CELLS)
MAX_WINDOW_SAMPLES = 2**23  # bounds the memory that a trial takes
WARM_UP_WINDOWS = 4
STEPS = ("packets", "model", "records")


class Trial:
    """Takes packets to records as `edgerad run` does, and adds up each step's CPU seconds."""

    def __init__(self, model: Model) -> None:
        self.cpu_s = dict.fromkeys(STEPS, 0.0)
        self.wire_bytes = 0
        self._assembler, self._pipeline, self._tracker = Assembler(), Pipeline(model), new_tracker({})
        self._sink = JsonLinesSink(path=os.devnull)

    @property
    def total_s(self) -> float:
        return sum(self.cpu_s.values())

    def feed(self, packets: list[bytes], now_s: float) -> None:
        sizes = np.array([len(packet) for packet in packets])
        rows = np.array(packets).view(np.uint8).reshape(len(packets), -1)
        self.wire_bytes += int(sizes.sum())
        with self._timing("packets"):
            frames = self._assembler.feed(rows, sizes, now_s)
        with self._timing("model"):
            batches = [verdicts for frame in frames for verdicts in self._judged(frame)]
        with self._timing("records"):
            for verdicts in batches:
                self._sink.write(verdicts.records("bench"))
                if verdicts.grid is not None:
                    self._sink.write(self._tracker.update(verdicts))

    def restart_clocks(self) -> None:
        self.cpu_s = dict.fromkeys(STEPS, 0.0)
        self.wire_bytes = 0

    def close(self) -> None:
        self._sink.close()

    def _judged(self, frame: Pulses | Chip) -> Iterator[Verdicts]:
        return (
            iter([self._pipeline.classify([frame])])
            if isinstance(frame, Chip)
            else self._pipeline.push(frame)
        )

    @contextmanager
    def _timing(self, step: str) -> Iterator[None]:
        start_s = time.process_time()
        yield
        self.cpu_s[step] += time.process_time() - start_s


def sea_capacity(model: Model, prf_hz: float, seconds: float, cells: int | None = None) -> list[Table]:
    """The load at one size of stream or at a ladder of them, and the size that USABLE_LOAD allows."""
    ladder = [count for count in CELL_COUNTS if count * model.window <= MAX_WINDOW_SAMPLES]
    rows = []
    for count in progress(
        ladder if cells is None else [cells], "Timing", len(ladder) if cells is None else 1
    ):
        rows.append(_stream_load(model, count, prf_hz, seconds))
        if rows[-1]["load"] > USABLE_LOAD:
            break
    tables = [Table(f"Share of one core for {model.id} at {prf_hz:g} Hz", rows)]
    if cells is None:
        most = cells_within(USABLE_LOAD, [row["cells"] for row in rows], [row["load"] for row in rows])
        bound = "at least" if rows[-1]["load"] <= USABLE_LOAD else "about"
        note = f"This machine keeps up with {bound} {most:,} cells on one core, with a margin."
        tables.append(Table("Capacity", [{"cells": most, "prf_hz": prf_hz}], note))
    return tables


def cells_within(load: float, counts: list[float], loads: list[float]) -> int:
    """Between the sizes that were timed, and never beyond them. Two digits are all that the timing holds."""
    most = int(np.interp(load, np.maximum.accumulate(loads), counts, left=0))
    return most if most == counts[-1] else most - most % 10 ** max(len(str(most)) - 2, 0)


def sar_capacity(model: Model, side: int, seconds: float) -> list[Table]:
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


def _stream_load(model: Model, cells: int, prf_hz: float, seconds: float) -> dict[str, float]:
    """Time `seconds` of int16 noise, in the small bursts that the receiver gathers."""
    radar = Radar(prf_hz, 9.4e9, "HH", 0.0, 15.0, 0.0, 0.0)
    packer, rng = PulsePacker(radar, cells, np.int16), np.random.default_rng(0)
    burst = min(math.ceil(GATHER_S * prf_hz), model.hop)
    noise = rng.normal(0, 200, (burst * cells + 2**19, 2)).astype(np.int16)
    with naming("the stream"):
        Pipeline(model).check(Pulses(noise[None, :cells], 0, radar))
    warm = model.window + WARM_UP_WINDOWS * model.hop
    timed = math.ceil(seconds * prf_hz / model.hop) * model.hop
    with closing(Trial(model)) as trial:
        trial.feed(packer.context(), 0.0)
        for first in range(0, warm + timed, burst):
            if warm <= first < warm + burst:
                trial.restart_clocks()
            start = rng.integers(2**19)
            iq = noise[start : start + burst * cells].reshape(burst, cells, 2)
            trial.feed(packer.packets(Pulses(iq, first, radar)), first / prf_hz)
    timed_s = timed / prf_hz
    shares = {**trial.cpu_s, "load": trial.total_s}
    link = {"link_mbit_s": round(8e-6 * trial.wire_bytes / timed_s)}
    return {"cells": cells, **{step: round(cpu_s / timed_s, 4) for step, cpu_s in shares.items()}, **link}


def _speckled_blocks(count: int, side: int) -> Array:
    """(chip, range, cross-range): speckle with a bright block in the middle, for an extractor to find."""
    pixels = np.random.default_rng(0).rayleigh(1.0, (count, side, side)).astype(np.float32)
    middle = slice(side * 7 // 16, side * 9 // 16)
    pixels[:, middle, middle] *= 8
    return pixels
