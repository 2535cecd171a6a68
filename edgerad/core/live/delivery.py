"""Turns verdicts into records, and hands them to the sinks that want them."""

import time
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from edgerad.core.data.frames import Frame
from edgerad.core.data.records import Records
from edgerad.core.data.verdicts import Verdicts
from edgerad.core.errors import log
from edgerad.core.live.sink_thread import Parcel, SinkThread
from edgerad.core.pipeline.rules import Rules
from edgerad.core.roles.sink import FileSink

POLL_S, RETRY_POLLS = 0.05, 20


class AlarmDesk(Protocol):
    """A task's part that adds to alarms. It is made from a folder, `store_alarms` and `publish_alarms`."""

    counts: dict[str, int]
    fault: str | None

    def follow(self, batches: Sequence[Any], events: Sequence[Records]) -> None: ...
    def take(self, alarms: Records, clip: Path | None) -> None: ...
    def latest(self, count: int) -> list[dict[str, Any]]: ...
    def close(self, deadline_s: float) -> None: ...


class Delivery:
    def __init__(self, source: str) -> None:
        self.source = source
        self.sinks: list[SinkThread] = []
        self.show: Callable[[Records], None] = lambda records: None  # gives the view what is not a verdict
        self.desk: AlarmDesk | None = None
        self._tracks = 0

    @property
    def counts(self) -> dict[str, int]:
        return {
            "tracks": self._tracks,
            **(self.desk.counts if self.desk else {}),
            "waiting_alarms": sum(len(thread.outbox or ()) for thread in self.sinks),
            "dropped_records": sum(thread.dropped for thread in self.sinks),
            "sink_errors": sum(thread.errors for thread in self.sinks),
        }

    def deliver(self, verdicts: Verdicts, frame: Frame, rules: Rules) -> None:
        @cache
        def records(everything: bool) -> Records:
            made = verdicts.records(self.source, everything=everything)
            if frame.utc_s is None:
                return made
            return made.with_columns(utc_s=[round(frame.utc_s, 6)] * len(made))

        if rules.take(verdicts.kind):
            everything = any(thread.everything for thread in self.sinks if verdicts.kind in thread.kinds)
            for ruled in rules.on_verdicts(verdicts, records(everything)):
                for thread in self.sinks:
                    thread.offer(Parcel.of(ruled if thread.everything else ruled.reported()))
            return
        for thread in (thread for thread in self.sinks if verdicts.kind in thread.kinds):
            if thread.everything:
                thread.offer(Parcel.deferred(verdicts.kind, verdicts.size, partial(records, True)))
            elif np.any(verdicts.columns.get("detected", True)):
                thread.offer(Parcel.of(records(False)))

    def deliver_whole(self, batches: list[Records], meanwhile: Callable[[], None]) -> None:
        """Wait until every sink has had one input's records. Those that write files try until they can."""
        pending = self.sinks
        while pending:
            sent = {thread: thread.offer_whole(batches) for thread in pending}
            for whole in sent.values():
                while not whole.tried.wait(POLL_S):
                    meanwhile()
            pending = [
                t for t, whole in sent.items() if isinstance(t.sink, FileSink) and not whole.is_written
            ]
            for _ in range(RETRY_POLLS if pending else 0):
                time.sleep(POLL_S)
                meanwhile()

    def deliver_tracks(self, batches: list[Records], clip: Path | None = None) -> None:
        """Send track events and what rules made of them. `clip` is the one that holds this moment."""
        for events in batches:
            if events.kind == "alarm" and self.desk:
                self.desk.take(events, clip)
                continue
            self.publish(events)
            if events.kind == "track":
                self._tracks += events.columns["event"].count("new")
                self.show(events)

    def store_alarms(self, alarms: Records) -> None:
        """Put them in the outboxes, before anybody hears of them."""
        for thread in (thread for thread in self.sinks if thread.outbox is not None):
            thread.offer(Parcel.of(alarms))

    def publish_alarms(self, alarms: Records) -> None:
        for thread in (thread for thread in self.sinks if thread.outbox is None):
            thread.offer(Parcel.of(alarms))
        self.show(alarms)

    def publish(self, records: Records) -> None:
        for thread in self.sinks:
            thread.offer(Parcel.of(records))

    def close(self, deadline_s: float) -> None:
        """Give every sink until this monotonic time to write what it has been sent."""
        for thread in self.sinks:
            thread.close()
        for thread in self.sinks:
            is_flushed = thread.flushed(deadline_s)
            if thread.outbox:
                log.warning("sink %s: alarms not yet sent: %d", thread.sink.name, len(thread.outbox))
            elif not is_flushed:
                log.warning("sink %s: it is blocked, so its last records are dropped", thread.sink.name)
