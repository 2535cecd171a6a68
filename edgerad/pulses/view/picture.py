"""The range-time picture of the last minute, kept small for browsers to ask for."""

import base64
import secrets
from collections.abc import Mapping, Sequence

import numpy as np

from edgerad.core import Array
from edgerad.core.live import Item, Log
from edgerad.pulses.data.pulses import Pulses
from edgerad.pulses.data.verdicts import WindowVerdicts
from edgerad.pulses.data.windows import Fault, WindowGrid
from edgerad.pulses.view.echoes import Echoes

COLUMNS = 512  # more cells than this are pooled
ROW_S, ROWS = 0.1, 600
LAND, FAULTY, DETECTED = 1, 2, 3  # a column's mark; of several, the highest shows


class Picture:
    """The range-time picture of one stream."""

    def __init__(self, block: Pulses) -> None:
        self.name = secrets.token_hex(4)
        self.echoes, self.rows = Echoes(), Log(ROWS)
        self.add_block(block)
        self.pool = -(-block.cell_count // COLUMNS)
        self._edges = np.arange(0, block.cell_count, self.pool)
        self._marks = np.zeros(block.cell_count, np.uint8)
        self._row_start: int | None = None

    def add_block(self, block: Pulses) -> None:
        self.last = block
        self.echoes.add(block)

    def add_verdicts(self, batches: Sequence[WindowVerdicts]) -> None:
        for verdicts in batches:
            with np.errstate(all="ignore"):
                self._add_windows(verdicts.grid, verdicts.columns)

    def _add_windows(self, grid: WindowGrid, columns: Mapping[str, Array]) -> None:
        faulty = ~grid.valid & ~np.isin(grid.faults, (Fault.NO_REFERENCE, Fault.MASKED))
        marks = np.maximum(faulty * np.uint8(FAULTY), columns["detected"] * np.uint8(DETECTED))
        for name in columns.keys() & {"land", "mapped"}:
            np.maximum(marks, columns[name] * np.uint8(LAND), out=marks)
        for pulse, row in zip(grid.first_pulses.tolist(), marks, strict=True):
            np.maximum(self._marks, row, out=self._marks)
            if self._row_start is None or pulse - self._row_start > grid.radar.pulses_per_s:
                self._row_start = pulse
            if pulse + grid.hop - self._row_start >= ROW_S * grid.radar.pulses_per_s:
                self._add_row(self._row_start, pulse + grid.hop, self.echoes.power_db(pulse + grid.length))

    def _add_row(self, first_pulse: int, stop_pulse: int, power_db: Array | None) -> None:
        per_s = self.last.radar.pulses_per_s
        row: Item = {"from_s": first_pulse / per_s, "to_s": stop_pulse / per_s}
        row["marks"] = _text(np.maximum.reduceat(self._marks, self._edges))
        if power_db is not None:  # in tenths of a decibel
            row["power"] = _text((10 * np.maximum.reduceat(power_db, self._edges)).astype("<i2"))
        self.rows.add(row)
        self._marks[:], self._row_start = 0, None


def _text(values: Array) -> str:
    return base64.b64encode(values.tobytes()).decode()
