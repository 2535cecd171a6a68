"""What the tasks `sar` and `scene` add to status records."""

from typing import Any, ClassVar

from edgerad.core import Counting
from edgerad.images.data.chips import Chip


class ChipCounting(Counting):
    counters: ClassVar = {
        "chips": "Chips classified",
        "arrived_chips": "Chips that the link delivered",
        "lost_chips": "Chips that never arrived whole",
    }
    totals, lost, arrived, loses_whole_frames = ("chips",), "lost_chips", "arrived_chips", True

    def amount(self, frame: Any) -> int:
        return isinstance(frame, Chip)


class SceneCounting(Counting):
    counters: ClassVar = {"scenes": "Scenes judged", "targets": "Targets found in scenes"}
    totals = ("scenes", "targets")
