"""What the rules for tracks along a beam share."""

import math
from collections.abc import Sequence
from typing import Any

from edgerad import UsageError

Event = dict[str, Any]  # a track's record

NO_RANGES = "the radar states no ranges; have it send its range step, or give a file's with --range-step"


def checked_range_m(range_m: Sequence[float]) -> tuple[float, float]:
    if len(range_m) != 2 or not 0 <= range_m[0] < range_m[1] < math.inf:
        raise UsageError(
            f"option range_m is {list(range_m)}; give the nearest and the farthest, as [2850, 2950]"
        )
    return range_m[0], range_m[1]
