"""Turns verdicts into records and tracks, and hands them to the outlets that want them."""

import logging
from collections.abc import Callable
from functools import cache, partial

from edgerad.data.records import Records, Verdicts
from edgerad.live.receiver import Frame
from edgerad.live.sink_thread import Outlet, Parcel
from edgerad.roles.tracker import Tracker
from edgerad.sources.vita.chips import ReceivedChip

log = logging.getLogger("edgerad")


class Delivery:
    """It outlives swaps and restarts, and so do its tracker's numbers."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.outlets: list[Outlet] = []
        self.tracker: Tracker | None = None
        self.show_tracks: Callable[[Records], None] | None = None
        self._tracks = 0

    @property
    def counts(self) -> dict[str, int]:
        return {
            "tracks": self._tracks,
            "dropped_records": sum(outlet.dropped for outlet in self.outlets),
            "sink_errors": sum(outlet.errors for outlet in self.outlets),
        }

    def deliver(self, verdicts: Verdicts, frame: Frame) -> bool:
        """Send all that follows from these verdicts, and say whether they began a track."""
        if verdicts.grid is None:
            utc_s = round(frame.utc_s, 6) if isinstance(frame, ReceivedChip) else None
            self.publish(Records("chip", {**verdicts.records(self.source).columns, "utc_s": [utc_s]}))
            return False
        everything = cache(partial(verdicts.records, self.source, everything=True))
        detections = cache(partial(verdicts.records, self.source))
        for outlet in self.outlets:
            if outlet.everything:
                outlet.offer(Parcel.deferred("window", verdicts.grid.faults.size, everything))
            elif "window" in outlet.kinds and verdicts.columns["detected"].any():
                outlet.offer(Parcel.of(detections()))
        if self.tracker is None:
            return False
        events = self.tracker.update(verdicts)
        self._publish_tracks(events)
        begun = events.columns.get("event", []).count("new")
        self._tracks += begun
        return begun > 0

    def end_tracks(self) -> None:
        if self.tracker is not None:
            self._publish_tracks(self.tracker.finish())

    def publish(self, records: Records) -> None:
        for outlet in self.outlets:
            outlet.offer(Parcel.of(records))

    def close(self, deadline_s: float) -> None:
        """Give every sink until this monotonic time to write what it has been sent."""
        for outlet in self.outlets:
            outlet.close()
        for outlet in self.outlets:
            if not outlet.flushed(deadline_s):
                log.warning("sink %s: it is blocked, so its last records are dropped", outlet.sink.name)

    def _publish_tracks(self, events: Records) -> None:
        if len(events):
            self.publish(events.with_input(self.source))
            if self.show_tracks is not None:
                self.show_tracks(events)
