"""Tells which axes of an array of raw samples are the bursts, pulses, receivers and samples."""

import math
from collections.abc import Sequence
from itertools import permutations

from edgerad.core import InputError
from edgerad.pulses.raw.preprocessor import Axis, Preprocessor

_ORDER: tuple[Axis, ...] = ("burst", "pulse", "receiver", "sample")
_MOST_UNSTATED_RECEIVERS = 8  # a longer axis that the description lacks may be bursts, so it is refused


def unstated_receivers(shape: tuple[int, ...], described: Preprocessor) -> int | None:
    """The size of an axis that the description has no use for, unless it is one of receivers."""
    sides = sorted(side for side in shape if side > 1)
    if described.receivers > 1 or not sides or sides[0] > _MOST_UNSTATED_RECEIVERS:
        return None
    if described.axes:
        return dict(zip(described.axes, shape, strict=False)).get("receiver")
    return sides[0] if len(sides) == (4 if described.burst_pulses else 3) else None


def axis_order(shape: tuple[int, ...], described: Preprocessor) -> list[int]:
    """The array's axes, slowest in time first. Axes of length 1 come last."""
    sizes = {"receiver": described.receivers, "sample": described.samples_per_pulse}
    sizes |= {"pulse": described.burst_pulses * described.turns} if described.burst_pulses else {}
    long = [axis for axis, size in enumerate(shape) if size > 1]
    if not math.prod(shape) or not long:
        raise InputError(f"its array has the shape {shape}; save the samples in it")
    if described.axes:
        if len(described.axes) != len(shape) or len(set(described.axes)) != len(shape):
            raise InputError(
                f"its array has the shape {shape}; name each axis once in the description's axes"
            )
        long, choices = list(range(len(shape))), [described.axes]
    elif len(long) == 1:
        return long + [axis for axis in range(len(shape)) if axis not in long]
    else:
        names = [name for name in _ORDER if name != "receiver" or described.receivers > 1]
        choices = list(permutations(names[len(names) > len(long) :]))

    def fits(names: Sequence[Axis]) -> bool:
        """Without an axis of bursts, the pulses may be of any number of them."""
        wanted = [None if name == "pulse" and "burst" not in names else sizes.get(name) for name in names]
        complete = len(names) == len(long) and ("burst" not in names or "pulse" in sizes)
        return complete and all(size in (None, shape[axis]) for size, axis in zip(wanted, long, strict=True))

    choices = [names for names in choices if fits(names)]
    if not choices:
        raise InputError(
            f"its array has the shape {shape}, but the radar's description has {described.samples_per_pulse} "
            f"samples a pulse, {described.receivers} receivers and {described.burst_pulses or 'no'} pulses a "
            "burst; correct samples_per_pulse, receivers, or burst_pulses and burst_period_s"
        )
    # Where sizes are equal, samples that come last are NumPy's habit, and samples that come first MATLAB's.
    plain = [names for names in choices if list(names) == sorted(names, key=_ORDER.index)]
    if len(choices) > 1 and not (plain and all(names[0] == "burst" for names in choices)):
        raise InputError(
            f"the axes of its array, {shape}, could be read in several ways; "
            f"add one such as axes = {list(choices[0])} to the radar's description"
        )
    ordered = [long[choices[0].index(name)] for name in _ORDER if name in choices[0]]
    return ordered + [axis for axis in range(len(shape)) if axis not in ordered]
