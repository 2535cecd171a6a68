"""The tracker: verdicts to track events."""

from abc import abstractmethod
from dataclasses import dataclass

from edgerad.data.records import Records
from edgerad.data.verdicts import WindowVerdicts
from edgerad.roles.stage import Stage


@dataclass(kw_only=True)
class Tracker(Stage):
    """Joins detections into targets. The pipeline calls `finish` whenever a stream ends or breaks."""

    @abstractmethod
    def update(self, verdicts: WindowVerdicts) -> Records:
        """Return the track events that these windows cause."""

    def finish(self) -> Records:
        """The stream is over: return an end event for each open track. Numbers are not used again."""
        return Records("track", {})
