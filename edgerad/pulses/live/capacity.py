"""How many range cells this machine keeps up with."""

import itertools
import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from edgerad.core import Model, Pipeline, Table, UsageError, naming, progress
from edgerad.pulses.data.pulses import MAX_CELLS, Pulses
from edgerad.pulses.live.raw_capacity import raw_capacity
from edgerad.pulses.vita.profile import PulsePacker
from edgerad.shared.capacity import USABLE_LOAD, WARM_UP_S, cpu_s_for_each, trial
from edgerad.shared.radar import Radar

CELL_COUNTS = (64, 256, 1024, 4096, MAX_CELLS)
MAX_WINDOW_SAMPLES = 2**23  # bounds the memory that a trial takes
BURST_S = 0.002  # the sender packs this much at a time


def sea_capacity(
    model: Model,
    seconds: float,
    cells: int | None = None,
    prf: float | None = None,
    radar: Path | None = None,
) -> list[Table]:
    """The load at one size of stream or at each of CELL_COUNTS, and the size that USABLE_LOAD allows."""
    if radar is not None:
        if cells or prf:
            raise UsageError(
                "the radar's description gives its cells and its PRF; leave out --cells and --prf"
            )
        return [raw_capacity(model, seconds, radar)]
    prf_hz = prf or model.expects["prf_hz"]
    usual = [count for count in CELL_COUNTS if count * model.expects["window"] <= MAX_WINDOW_SAMPLES]
    counts = usual if cells is None else [cells]
    rows = []
    for count in progress(counts, "Timing", len(counts)):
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


def _stream_load(model: Model, cells: int, prf_hz: float, seconds: float) -> dict[str, float]:
    radar = Radar(prf_hz, 9.4e9, "HH", 0.0, 15.0, 0.0, 0.0)
    block = Pulses(np.zeros((1, cells, 2), np.int16), 0, radar)
    with naming("the stream"):
        Pipeline(model).check(block)
    with trial(model, partial(_noise, radar, cells)) as runtime:
        timed = max(seconds * prf_hz, model.expects["hop"])
        cpu_s = cpu_s_for_each(runtime, "pulses", model.expects["window"] + WARM_UP_S * prf_hz, timed)
    pulse_bytes = sum(map(len, PulsePacker(radar, cells, np.int16).packets(block)))
    shares = {step: round(prf_hz * seconds, 4) for step, seconds in cpu_s.items()}
    return {"cells": cells, **shares, "link_mbit_s": round(8e-6 * pulse_bytes * prf_hz)}


def _noise(radar: Radar, cells: int) -> Iterator[tuple[float, list[bytes]]]:
    packer, rng = PulsePacker(radar, cells, np.int16), np.random.default_rng(0)
    burst = math.ceil(BURST_S * radar.prf_hz)
    noise = rng.normal(0, 200, (burst * cells + 2**19, 2)).astype(np.int16)
    for first in itertools.count(0, burst):
        start = rng.integers(2**19)
        block = Pulses(noise[start : start + burst * cells].reshape(burst, cells, 2), first, radar)
        yield first / radar.prf_hz, ([] if first else packer.context()) + packer.packets(block)
