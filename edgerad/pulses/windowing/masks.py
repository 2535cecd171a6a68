"""Ranges that the operator has chosen to leave out."""

from dataclasses import dataclass, replace

import numpy as np

from edgerad.core import Configurable, InputError, UsageError, option
from edgerad.pulses.data.windows import Fault, Windows
from edgerad.shared.radar import Radar


@dataclass(kw_only=True)
class Masks(Configurable):
    """A masked cell is given a fault before any stage sees it, so it is no other cell's reference."""

    masks_m: tuple[list[float], ...] = option((), "Ranges to leave out, as [[from, to], ...]")

    def __post_init__(self) -> None:
        super().__post_init__()
        for mask in self.masks_m:
            if len(mask) != 2 or not mask[0] <= mask[1]:
                raise UsageError(f"masks_m holds {mask}; write each mask as [from, to], the nearer first")

    def check(self, radar: Radar) -> None:
        if self.masks_m and radar.range_step_m is None:
            raise InputError("its ranges are unknown, so masks_m cannot apply; give it a range step")

    def applied(self, windows: Windows) -> Windows:
        """Mark each cell of which any part lies in a mask. Pulses that never arrived stay marked so."""
        if not self.masks_m:
            return windows
        radar, (near_m, far_m) = windows.radar, np.array(self.masks_m).T[..., None]
        range_m, half_m = radar.range_m(np.arange(windows.cell_count)), (radar.range_step_m or 0) / 2
        masked = ((range_m + half_m > near_m) & (range_m - half_m <= far_m)).any(axis=0)
        masked = masked & (windows.faults != Fault.LOST_PULSES)
        return replace(windows, faults=np.where(masked, np.uint8(Fault.MASKED), windows.faults))
