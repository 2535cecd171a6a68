"""Takes from a stream's own values what its description leaves open, and how its integers are written."""

from dataclasses import replace

import numpy as np

from edgerad.core import Array, log
from edgerad.pulses.data.samples import value_type
from edgerad.pulses.raw.preprocessor import Preprocessor

_ROWS, _ROW_VALUES = 16, 256  # what is transformed to judge an integer type
_CLEARER_DB = 1.5  # how much lower another type's spectrum must be; noise moves it by about 0.15


class Settler:
    """Is shown one run of pulses after another, as a stream may begin with silence or noise alone."""

    def __init__(self, name: str) -> None:
        self._name, self._is_typed = name, False

    def settled(self, preprocessor: Preprocessor, data: Array) -> Preprocessor:
        """The same preprocessor, unless these stored bytes show something new."""
        values = data.reshape(-1).view(preprocessor.dtype)
        if not self._is_typed and preprocessor.checks and (values != values[0]).any():
            self._is_typed = True
            if (datatype := _likeliest_type(str(preprocessor.datatype), values)) != preprocessor.datatype:
                log.info("%s: its samples look like %s, and are read so", self._name, datatype)
                preprocessor = replace(preprocessor, datatype=datatype)
        return preprocessor.settled(values.view(preprocessor.dtype))


def _likeliest_type(stated: str, values: Array) -> str:
    """Offset binary, signed counts in an unsigned array and the host's byte order all go unannounced.

    Read with the wrong sign or byte order, a smooth signal jumps, which raises all of its spectrum.
    """
    if values.dtype.kind == "f" or len(values) < 4 * _ROW_VALUES:
        return stated
    rows = values[: len(values) // _ROW_VALUES * _ROW_VALUES].reshape(-1, _ROW_VALUES)
    jumps = np.abs(np.diff(rows.astype(np.float32))).max(axis=1)
    rows = rows[np.argsort(jumps)[-_ROWS:]]
    orders = ("_le", "_be") if values.itemsize > 1 else ("",)
    others = [f"{stated[0]}{sign}{8 * values.itemsize}{order}" for order in orders for sign in "iu"]
    levels = {name: _level_db(rows, name) for name in [stated, *others]}
    best = min(levels, key=levels.__getitem__)
    return best if levels[best] < levels[stated] - _CLEARER_DB else stated


def _level_db(rows: Array, datatype: str) -> float:
    """The mean of the spectrum in decibels, in steps of the lowest bit that is used."""
    counts, half = rows.view(value_type(datatype)).astype(np.int64), 2 ** (8 * rows.itemsize - 1)
    # A weak signal on an offset never jumps, but lies wholly near the limits. Real counts may, from 0 up.
    is_outer = datatype[:2] != "ru" and np.abs(counts - half * (datatype[1] == "u")).min() > half / 2
    used = int(np.bitwise_or.reduce(counts, axis=None))
    spectra = np.fft.rfft(counts / max(used & -used, 1))[:, 1:]
    return float(20 * np.log10(np.abs(spectra) + 1).mean()) + 2 * _CLEARER_DB * is_outer
