"""Verdicts on the windows of each range cell."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from edgerad.core import Array, Verdicts, plain_values, with_nulls
from edgerad.pulses.data.windows import Fault, WindowGrid

FAULT_NAMES = np.array([fault.name.lower() if fault else None for fault in Fault], object)
# The cause and the remedy of each fault of the sensor or the link. `advice` is the source's own.
CAUSES = {
    Fault.NOT_FINITE: ("samples are not finite", "check the receiver and the datatype"),
    Fault.DEAD: ("samples are zero or never change", "check the receiver and the datatype"),
    Fault.SATURATED: ("the receiver is saturated", "lower the receiver's gain"),
    Fault.LOST_PULSES: ("packets are being lost", "{advice}"),
}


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

    def coverage(self) -> dict[str, int]:
        counts = np.bincount(self.grid.faults.ravel(), minlength=len(Fault)).tolist()
        found = {"; ".join(words): counts[fault] for fault, words in CAUSES.items() if counts[fault]}
        return found | {"": counts[Fault.NONE]}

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
