"""A logarithm and an exponential that are good to 3%, for work on every sample.

On ARM, NumPy calls the C library for each value, which costs more than the Doppler transform. These
use the layout of a float32 instead: read as an integer, its bits are 2**23 (log2(x) + 127) exactly at
each power of two, and follow a straight line in between (Schraudolph, Neural Computation 11(4), 1999).
"""

import math

import numpy as np

from edgerad import Array

_BITS_PER_NEPER = np.float32(2**23 / math.log(2))
_BITS_OF_ONE = np.float32(2**23 * (127 - 0.0573))  # less the straight lines' mean error, so there is no bias


def log_in_place(values: Array) -> Array:
    """The natural logarithm of float32 values that are not negative, to within 0.04. That of 0 is -88."""
    np.multiply(values.view(np.int32), 1 / _BITS_PER_NEPER, out=values, dtype=np.float32)
    values -= _BITS_OF_ONE / _BITS_PER_NEPER
    return values


def exp_in_place(values: Array) -> Array:
    """The exponential of float32 values between -80 and 80, to within 4%."""
    values *= _BITS_PER_NEPER
    np.add(values, _BITS_OF_ONE, out=values.view(np.int32), casting="unsafe")
    return values
