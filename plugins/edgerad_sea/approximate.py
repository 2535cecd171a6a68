"""Logarithms and an exponential of bounded error, for work on every sample.

On ARM, NumPy calls the C library for each value, which costs more than the Doppler transform. These
use the layout of a float32 instead: read as an integer, its bits are 2**23 (log2(x) + 127) exactly at
each power of two, and follow a straight line in between.
"""

import math

import numpy as np

from edgerad import Array

_BITS_PER_NEPER = np.float32(2**23 / math.log(2))
_BITS_OF_ONE = np.float32(2**23 * (127 - 0.0573))  # less the straight lines' mean error, so there is no bias
_MANTISSA_BITS = 23
# log2(1 + m) / m for m from 0 to 1, highest power first: a minimax fit that is exact at both ends.
_LOG2_SERIES = (-0.0821306, 0.3211887, -0.6777838, 1.4387257)


def log2(values: Array) -> Array:
    """The logarithm to base 2 of positive float32 values, to within 0.00012."""
    bits = values.view(np.int32)
    mantissas = (bits & (2**_MANTISSA_BITS - 1)).astype(np.float32)
    highest, *others = (term / 2 ** (_MANTISSA_BITS * (4 - n)) for n, term in enumerate(_LOG2_SERIES))
    logs = mantissas * highest
    for term in others:
        logs += term
        logs *= mantissas
    mantissas[:] = bits >> _MANTISSA_BITS
    mantissas -= 127
    logs += mantissas
    return logs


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
