"""Where the LVDS lanes and TI's recorder put each value, and which such layout a run of chirps is in."""

import math
from typing import Literal, NamedTuple

import numpy as np

from edgerad import Array

_CLEARER_DB = 25.0  # over the root of the number of values: about nine times what noise moves the mean level
_HIGHER_DB = 3.0  # what is clear in the strongest echo, which a wrong layout splits in up to four
_ECHO = 30.0  # in power, against the mean of a range-Doppler map; noise reaches about 12
Lanes = Literal[1, 2, 4]


class Layout(NamedTuple):
    """The lanes take a sample each, and send all their I and then all their Q (TI's report SWRA581).

    TI's recorder, unless `reorderEnable` is 0, then interleaves the two halves of each such group.
    """

    lanes: Lanes
    reordered: bool

    def places(self, numbers: Array, parts: int) -> Array:
        """(..., part): where the values lie of the samples that are sent in the order `numbers`."""
        groups, lanes = np.divmod(numbers[..., None], self.lanes)
        sent = (groups * parts + np.arange(parts)) * self.lanes + lanes
        within = sent % (2 * self.lanes)
        return sent - within + within % self.lanes * 2 + within // self.lanes if self.reordered else sent


def sharpness(samples: Array) -> float:
    """How few bins hold the power of (pulse, receiver, sample). A lead of 1 over another layout is clear.

    A wrong layout gives each echo images, which raise the mean of the range profile in decibels and lower
    the strongest echo. The receivers are first combined into beams that share no power. Otherwise the
    layout that takes four similar receivers for four samples in a row would seem the sharpest.
    """
    _, receivers, length = samples.shape
    fft = np.fft.fft if samples.dtype.kind == "c" else np.fft.rfft
    bins = fft(samples * np.hanning(length + 2)[1:-1].astype(np.float32), norm="ortho")
    flat = bins.transpose(1, 0, 2).reshape(receivers, -1).astype(np.complex128)
    beams = np.linalg.eigh(flat @ flat.conj().T)[1].conj().T @ flat
    beams = beams.astype(np.complex64).reshape(receivers, len(samples), -1)
    profiles = (np.abs(beams) ** 2).mean(axis=1) + 1e-9
    peak = max(np.abs(np.fft.fft(beams[-1], axis=0, norm="ortho")).max() ** 2, _ECHO * np.median(profiles))
    level_db = 10 * float(np.log10(profiles).mean())
    return 10 * math.log10(peak) / _HIGHER_DB - level_db * math.sqrt(samples.nbytes / 4) / _CLEARER_DB
