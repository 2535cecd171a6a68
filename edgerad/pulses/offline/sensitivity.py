"""Pd against signal-to-clutter ratio, from a synthetic floating target added to a capture's own clutter."""

import numpy as np

from edgerad.core import Array, Model, Pipeline
from edgerad.pulses.data.capture import Capture

LEVELS_DB = (-25, -20, -15, -10, -5, 0, 5, 10, 15)
MOST_PULSES, MOST_CELLS = 40_000, 32  # the part of the capture that is used, which bounds the time
ROCKING_HZ, ROCKING_PERIOD_S = 20.0, 2.0  # the amplitude and period of the target's swing in Doppler
FADING_S = 0.5  # the time between independent draws of its amplitude


def sensitivity(model: Model, capture: Capture) -> dict[int, float]:
    """Pd at each of LEVELS_DB, in the unlabelled cell nearest the middle; empty if there is none."""
    first = capture.segments[0]
    cells = min(capture.cell_count, MOST_CELLS)
    labelled = {cell for span in capture.spans for cell in range(span.cell, span.cell + span.cell_count)}
    free = sorted(set(range(cells)) - labelled, key=lambda cell: abs(cell - cells / 2))
    if not free or first.pulse_count < model.expects["window"]:
        return {}
    stretch = capture.between(first.first_pulse, first.first_pulse + min(first.pulse_count, MOST_PULSES))
    iq = np.concatenate([block.iq[:, :cells].astype(np.float32) for block in stretch.blocks()])
    samples = iq.view(np.complex64)[..., 0]
    clutter = samples[:, free[0]].copy()
    echo = _floating_echo(np.arange(len(samples)) / capture.radar.pulses_per_s) * np.nanstd(clutter)
    found = {}
    for level_db in LEVELS_DB:
        samples[:, free[0]] = clutter + echo * 10 ** (level_db / 20)
        verdicts = Pipeline(model).run(Capture.from_array(samples, capture.radar, name=capture.name))
        found[level_db] = float(np.concatenate([v.columns["detected"][:, free[0]] for v in verdicts]).mean())
    return found


def _floating_echo(time_s: Array) -> Array:
    """Unit mean power, with Rayleigh fading, and a Doppler line that rocks about zero."""
    knots_s = np.arange(0, time_s[-1] + 2 * FADING_S, FADING_S)
    fading = np.interp(time_s, knots_s, np.random.default_rng(0).rayleigh(size=len(knots_s)))
    phase = ROCKING_HZ * ROCKING_PERIOD_S * np.sin(2 * np.pi * time_s / ROCKING_PERIOD_S)
    return fading / np.sqrt(np.mean(fading**2)) * np.exp(1j * phase)
