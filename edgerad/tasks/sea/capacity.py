"""How many range cells this machine keeps up with."""

import math
from contextlib import closing

import numpy as np

from edgerad import Model, Pipeline, Table, naming, progress
from edgerad.data.pulses import MAX_CELLS, Pulses, Radar
from edgerad.deploy.capacity import USABLE_LOAD, Trial
from edgerad.sources.udp import GATHER_S
from edgerad.sources.vita.profile import PulsePacker

CELL_COUNTS = (64, 256, 1024, 4096, MAX_CELLS)
MAX_WINDOW_SAMPLES = 2**23  # bounds the memory that a trial takes
WARM_UP_WINDOWS = 4


def sea_capacity(
    model: Model, seconds: float, cells: int | None = None, prf: float | None = None
) -> list[Table]:
    """The load at one size of stream or at a ladder of them, and the size that USABLE_LOAD allows."""
    prf_hz = prf or model.prf_hz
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
