"""The tapers that trade a wider echo for lower range sidelobes. Each is a sum of cosines."""

from typing import Literal

import numpy as np

from edgerad import Array

Taper = Literal["none", "hann", "hamming", "blackman", "blackman-harris"]

_TERMS = {
    "none": (1.0,),
    "hann": (0.5, 0.5),
    "hamming": (0.54, 0.46),
    "blackman": (0.42, 0.5, 0.08),
    "blackman-harris": (0.35875, 0.48829, 0.14128, 0.01168),
}


def weights(taper: Taper, places: Array) -> Array:
    """The taper at places from -0.5 to 0.5 across a sweep or a band, and 0 outside."""
    total = sum(term * np.cos(2 * np.pi * order * places) for order, term in enumerate(_TERMS[taper]))
    return np.where(np.abs(places) <= 0.5, total, 0)


def half_width(taper: Taper) -> int:
    """From an echo's peak to its first null, in resolution cells."""
    return len(_TERMS[taper])
