"""Tells whether a file's pairs of real numbers are I and Q, where nothing but their values says so."""

import math
from dataclasses import replace

import numpy as np

from edgerad.core import Array, InputError
from edgerad.pulses.data.capture import Capture
from edgerad.shared.read_options import ReadOptions

# The most that are looked at, and the fewest that can raise a doubt.
TESTED_SAMPLES, FEWEST_SAMPLES = 2**14, 200
CIRCLES = ((-math.pi, math.pi), (0, math.tau), (-180, 180), (0, 360))  # the ranges that phases are given in
EVEN_SPREAD = 0.25  # of its range, an even phase has the deviation 0.29, and a Gaussian I or Q under 0.19
UNEQUAL = 4  # no receiver's I varies this many times as much as its Q


def as_iq(capture: Capture, options: ReadOptions) -> Capture:
    """The capture with its pairs read as --pairs says. Without that flag, they must look like I and Q."""
    if options.pairs == "iq":
        return capture
    start = capture.read_rows(0, min(capture.pulse_count, TESTED_SAMPLES // capture.cell_count))
    values = start[np.isfinite(start).all(-1)].T.astype(np.float64)
    if not values.size or (options.pairs is None and values.shape[1] < FEWEST_SAMPLES):
        return capture
    phases = [_is_phase(values[at], values[1 - at]) for at in (0, 1)]
    if options.pairs is None:
        if (np.diff(values[0]) > 0).all():
            raise InputError("its first column rises as a time does; save I and Q, or give --pairs iq")
        if any(phases):
            raise InputError(
                "its pairs look like magnitude and phase, not I and Q; give --pairs magnitude-phase or iq"
            )
        return capture
    at = 0 if phases == [True, False] else 1
    if values[1 - at].min() < 0:
        raise InputError("some of its magnitudes are negative, as decibels are; save complex samples")
    radians_in_unit = math.pi / 180 if _is_in_degrees(start[..., at].astype(np.float64)) else 1.0

    def read_rows(first: int, stop: int) -> Array:
        pairs = capture.read_rows(first, stop).astype(np.float64)
        samples = pairs[..., 1 - at] * np.exp(1j * radians_in_unit * pairs[..., at])
        return samples[..., None].view(np.float64)

    return replace(capture, read_rows=read_rows)


def _is_phase(values: Array, other: Array) -> bool:
    """Whether values go evenly round the circle or, beside a magnitude, have quite another spread."""
    if _fills_a_circle(values):
        return not _fills_a_circle(other)
    spreads = sorted((values.std(), other.std()))
    is_bounded = -math.pi <= values.min() <= values.max() <= math.tau
    is_unwrapped = values.std() > other.std()
    return bool((is_bounded or is_unwrapped) and other.min() >= 0 and 0 < UNEQUAL * spreads[0] < spreads[1])


def _is_in_degrees(phases: Array) -> bool:
    """Of (pulse, cell). Radians pass a turn only if unwrapped, and then never step by over half of one."""
    steps = np.abs(np.diff(phases, axis=0))
    is_unwrapped = np.nanmax(steps, initial=0) <= math.pi * 1.001 < np.nanmax(np.abs(phases - phases[0])) / 2
    return bool(np.nanmax(np.abs(phases)) > math.tau * 1.001 and not is_unwrapped)


def _fills_a_circle(values: Array) -> bool:
    for low, high in CIRCLES:
        shares = (values - low) / (high - low)
        if -0.001 < shares.min() < 0.05 and 0.95 < shares.max() < 1.001 and shares.std() > EVEN_SPREAD:
            return True
    return False
