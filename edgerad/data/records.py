"""The pipeline's results: verdicts as arrays, and records as the plain values that sinks write."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from edgerad.data.arrays import Array
from edgerad.data.windows import Fault, WindowGrid

DIGITS = 7  # all that float32 holds
FAULT_NAMES = np.array([fault.name.lower() if fault else None for fault in Fault], object)


@dataclass(frozen=True)
class Records:
    """Records of one kind, held as columns of JSON values. Iterating gives a dict for each."""

    kind: str  # "window", "chip" or "track"
    columns: Mapping[str, list[Any]]

    @classmethod
    def from_dicts(cls, kind: str, rows: Sequence[Mapping[str, Any]]) -> Self:
        return cls(kind, {name: [row[name] for row in rows] for name in (rows[0] if rows else ())})

    def with_input(self, name: str) -> Self:
        """The same records, led by an `input` column that names their source."""
        return type(self)(self.kind, {"input": [name] * len(self), **self.columns})

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return (dict(zip(self.columns, row, strict=True)) for row in zip(*self.columns.values(), strict=True))


@dataclass(frozen=True)
class Verdicts:
    """A decision's columns for a batch: each (window, cell) with a `grid`, or (chip,) without one."""

    model: str
    columns: Mapping[str, Array]
    features: Array
    grid: WindowGrid | None = None

    def records(self, inputs: str | Sequence[str], *, everything: bool = False) -> Records:
        """A record for each chip, each detection or, with `everything`, each window of each cell.

        `inputs` names the source, or each chip.
        """
        if self.grid is None:
            columns = {name: plain_values(column) for name, column in self.columns.items()}
        else:
            columns = self._window_columns(self.grid, everything)
        count = len(next(iter(columns.values())))
        names = [inputs] * count if isinstance(inputs, str) else list(inputs)
        kind = "chip" if self.grid is None else "window"
        return Records(kind, {"input": names, **columns, "model": [self.model] * count})

    def _window_columns(self, grid: WindowGrid, everything: bool) -> dict[str, list[Any]]:
        chosen = np.arange(grid.faults.size) if everything else np.flatnonzero(self.columns["detected"])
        windows, cells = np.divmod(chosen, grid.cell_count)
        pulses = grid.first_pulse + grid.hop * windows
        time_s = pulses / grid.radar.prf_hz
        start_utc_s = np.nan if grid.radar.start_utc_s is None else grid.radar.start_utc_s
        return {
            "pulse": pulses.tolist(),
            "cell": cells.tolist(),
            "range_m": _with_nulls(grid.radar.range_m(cells).round(3)),
            "time_s": time_s.round(6).tolist(),
            "utc_s": _with_nulls((start_utc_s + time_s).round(6)),
            **{name: plain_values(column.take(chosen)) for name, column in self.columns.items()},
            "lost": plain_values(grid.lost_share.take(chosen)),
            "fault": FAULT_NAMES[grid.faults.take(chosen)].tolist(),
        }


def plain_values(column: Array) -> list[Any]:
    """A column as JSON values: numbers to DIGITS significant digits, and None for what is not finite."""
    if column.dtype.kind != "f":
        return column.tolist()
    values = column.astype(np.float64)
    with np.errstate(all="ignore"):
        scale = 10.0 ** np.clip(DIGITS - 1 - np.floor(np.log10(np.abs(values))), 0, 300)
        return _with_nulls(np.rint(values * scale) / scale)


def _with_nulls(values: Array) -> list[Any]:
    finite = np.isfinite(values)
    return values.tolist() if finite.all() else np.where(finite, values, np.array(None)).tolist()
