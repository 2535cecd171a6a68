"""Verdicts: what a decision made of a batch of frames, as arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from edgerad.data.arrays import Array
from edgerad.data.records import Records, plain_values, with_nulls
from edgerad.data.windows import Fault, WindowGrid

FAULT_NAMES = np.array([fault.name.lower() if fault else None for fault in Fault], object)


@dataclass(frozen=True)
class Verdicts:
    """A decision's columns for one batch, each with a row for a record.

    A row is reported unless a column `detected` says False for it.
    """

    model: str
    columns: Mapping[str, Array]
    features: Array
    kind: str = field(kw_only=True)  # of its records

    @property
    def size(self) -> int:
        """How many records there are with `everything`."""
        return len(next(iter(self.columns.values())))

    def counts(self) -> dict[str, int]:
        """What these add to the counters of a status record."""
        return {f"{self.kind}s": self.size}

    def records(self, inputs: str | Sequence[str], *, everything: bool = False) -> Records:
        """The reported rows or, with `everything`, all. `inputs` names their source, or each one's."""
        everything = everything or "detected" not in self.columns
        chosen = np.arange(self.size) if everything else np.flatnonzero(self.columns["detected"])
        names = (
            [inputs] * len(chosen) if isinstance(inputs, str) else [inputs[row] for row in chosen.tolist()]
        )
        return Records(
            self.kind, {"input": names, **self._values(chosen), "model": [self.model] * len(names)}
        )

    def _values(self, chosen: Array) -> dict[str, list[Any]]:
        return {name: plain_values(column[chosen]) for name, column in self.columns.items()}


@dataclass(frozen=True)
class WindowVerdicts(Verdicts):
    """Verdicts on a run of windows. Each column is (window, cell)."""

    grid: WindowGrid
    kind: str = field(default="window", kw_only=True)

    @property
    def size(self) -> int:
        return self.grid.faults.size

    def counts(self) -> dict[str, int]:
        unscored = int(np.count_nonzero(self.grid.faults))
        detections = int(np.count_nonzero(self.columns["detected"]))
        return {"windows": self.size - unscored, "unscored": unscored, "detections": detections}

    def _values(self, chosen: Array) -> dict[str, list[Any]]:
        grid = self.grid
        windows, cells = np.divmod(chosen, grid.cell_count)
        pulses = grid.first_pulse + grid.hop * windows
        time_s = pulses / grid.radar.pulses_per_s
        start_utc_s = np.nan if grid.radar.start_utc_s is None else grid.radar.start_utc_s
        return {
            "pulse": pulses.tolist(),
            "cell": cells.tolist(),
            "range_m": with_nulls(grid.radar.range_m(cells).round(3)),
            "time_s": time_s.round(6).tolist(),
            "utc_s": with_nulls((start_utc_s + time_s).round(6)),
            **{name: plain_values(column.take(chosen)) for name, column in self.columns.items()},
            "lost": plain_values(grid.lost_share.take(chosen)),
            "fault": FAULT_NAMES[grid.faults.take(chosen)].tolist(),
        }
