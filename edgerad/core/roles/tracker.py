"""The tracker: verdicts to track events."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

from edgerad.core.data.records import Records
from edgerad.core.roles.stage import Stage


@dataclass(kw_only=True)
class Tracker(Stage):
    """Joins detections into targets. The pipeline calls `finish` whenever a stream ends or breaks."""

    @abstractmethod
    def update(self, verdicts: Any) -> Records:
        """Return the track events that these verdicts cause."""

    def finish(self) -> Records:
        """The stream is over: return an end event for each open track. Numbers are not used again."""
        return Records("track", {})
