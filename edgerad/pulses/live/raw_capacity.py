"""Whether this machine keeps up with a radar that gives raw samples."""

import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from edgerad.core import Model, Source, Table, hookimpl, load_radar, plugins, write_description
from edgerad.pulses.data.samples import Samples, SampleStream
from edgerad.shared.capacity import USABLE_LOAD, WARM_UP_S, cpu_s_for_each, trial
from edgerad.shared.udp import gather_s

NOISE_VALUES = 2**22  # made once, and sent again from random places


@dataclass(kw_only=True)
class _Noise(Source):
    """Noise at the radar's own rate."""

    name = "bench"

    def open(self) -> None:
        assert self.radar is not None
        self._pulse_bytes, self._pulses_per_s = self.radar.pulse_bytes, self.radar.radar().pulses_per_s
        self._rng, self._stream, self._sent, self._start_s = np.random.default_rng(0), SampleStream(), 0, 0.0
        self._noise = self._rng.normal(64, 12, NOISE_VALUES).astype(self.radar.dtype)

    def read(self) -> Iterator[Samples]:
        self._start_s = self._start_s or time.monotonic()
        time.sleep(gather_s(self._pulses_per_s * self._pulse_bytes / 1_472))  # as if from full packets
        due = int((time.monotonic() - self._start_s) * self._pulses_per_s) * self._pulse_bytes
        while self._sent < due:
            data = self._noise[self._rng.integers(NOISE_VALUES // 2) :].view(np.uint8)[: due - self._sent]
            yield Samples(data, self._sent, self._stream)
            self._sent += len(data)


class _Plugin:
    @hookimpl
    def register_sources(self) -> list[type[Source]]:
        return [_Noise]


def raw_capacity(model: Model, seconds: float, path: Path) -> Table:
    described = load_radar(path)
    # Noise has no leakage and looks like no radar, so neither is asked of it.
    described = replace(described, datatype=described.datatype or "ci16_le", range_zero="first", checks=False)
    rate = described.radar().pulses_per_s
    with TemporaryDirectory() as folder, ExitStack() as stack:
        write_description(described, copy := Path(folder, "radar.toml"))
        plugins().register(_Plugin(), "bench")
        stack.callback(plugins().unregister, "bench")
        runtime = stack.enter_context(trial(model, source="bench", radar=str(copy)))
        cpu_s = cpu_s_for_each(runtime, "pulses", WARM_UP_S * rate, max(seconds * rate, model.expects["hop"]))
    shares = {step.replace("packets", "compression"): round(rate * each, 4) for step, each in cpu_s.items()}
    link_mbit_s = round(8e-6 * described.pulse_bytes * rate)
    row = {"cells": described.ranges_m[2], **shares, "link_mbit_s": link_mbit_s}
    keeps_up = row["load"] <= USABLE_LOAD
    verdict = "keeps up with this radar on one core, with a margin" if keeps_up else "is too slow"
    note = f"This machine {verdict}. The samples came from memory, so add the cost of the link."
    return Table(f"Share of one core for {model.id} behind {path.name}", [row], note)
