"""What the tasks `sar` and `scene` add to status records."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, ClassVar

from edgerad.core import Counting


class ChipCounting(Counting):
    counters: ClassVar = {"chips": "Chips classified", "lost_chips": "Chips that never arrived whole"}
    totals, lost, loses_whole_frames = ("chips",), "lost_chips", True

    def kept(self, counts: Counter[str], gauges: Mapping[str, Any]) -> int:
        return counts["chips"]


class SceneCounting(Counting):
    counters: ClassVar = {"scenes": "Scenes judged", "targets": "Targets found in scenes"}
    totals = ("scenes", "targets")
