"""Runs a sink in a thread of its own behind a bounded queue, so that no sink can stall detection."""

import math
import threading
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from edgerad.core.data.records import Records
from edgerad.core.live.outbox import Outbox
from edgerad.core.live.service import Warnings
from edgerad.core.live.settings import RunSettings, record_kinds
from edgerad.core.pipeline.rules import rule_kinds
from edgerad.core.roles.sink import FileSink, Sink
from edgerad.core.sinks.status import labelled_kinds
from edgerad.core.support.shedding import SheddingQueue

QUEUE_BYTES = 16 * 2**20  # past this, a sink's oldest records are dropped
_RECORD_BYTES, _ARRAY_RECORD_BYTES = 600, 40  # the memory of a record: once made, and while still in arrays
STUCK_S = 5.0  # a write that takes longer is a fault, and so is a record shed within this long
FIRST_RETRY_S, LONGEST_RETRY_S = 1.0, 15.0  # between attempts to send an alarm; each wait doubles
_DROPPED = "its records are dropped until it works again"


class Parcel(NamedTuple):
    """Records for a sink. `make` runs in the sink's thread, so building them does not delay detection."""

    kind: str
    length: int
    size_bytes: int
    make: Callable[[], Records]

    @classmethod
    def of(cls, records: Records) -> "Parcel":
        return cls(records.kind, len(records), len(records) * _RECORD_BYTES, lambda: records)

    @classmethod
    def deferred(cls, kind: str, length: int, make: Callable[[], Records]) -> "Parcel":
        return cls(kind, length, length * _ARRAY_RECORD_BYTES, make)


@dataclass
class WholeFile:
    """All the records of one input file. Its sender waits until the sink has tried to write them."""

    batches: list[Records]
    kind, length = "file", 0  # as a `Parcel`'s. None count as dropped, since they can be sent again.
    is_written: bool = False
    tried: threading.Event = field(default_factory=threading.Event)


class SinkThread:
    """A sink with the kinds of record that it gets. With `everything`, it gets more than detections."""

    def __init__(
        self, sink: Sink, settings: RunSettings, kinds: Collection[str] | None, everything: bool
    ) -> None:
        sink.unit = settings.unit
        sink.open()
        self.sink, self.everything = sink, everything
        self.kinds = {*filter(sink.carries, _usual_kinds(sink, everything) if kinds is None else kinds)}
        keeps_alarms = "alarm" in self.kinds and sink.destination is not None
        self.outbox = Outbox(sink, settings.state_folder) if keeps_alarms else None
        self._retry_s, self._pause_s = 0.0, FIRST_RETRY_S
        self.errors = 0
        self.reader_gone = False
        self._shed = self._failed = 0
        self._causes: dict[str, str] = {}  # for each kind of record whose latest write failed
        self._shed_s, self._writing_since_s = -math.inf, math.inf
        self._queue: SheddingQueue[Parcel | WholeFile] = SheddingQueue(QUEUE_BYTES, kept_bytes=QUEUE_BYTES)
        self._warnings = Warnings()
        self._thread = threading.Thread(target=self._deliver, name=f"sink {sink.name}", daemon=True)
        self._thread.start()

    @property
    def dropped(self) -> int:
        return self._shed + self._failed + (self.outbox.dropped if self.outbox is not None else 0)

    @property
    def fault(self) -> str | None:
        """Why records are not getting through, if they are not."""
        now_s, causes = time.monotonic(), list(self._causes.values())
        if now_s - self._writing_since_s > STUCK_S or now_s - self._shed_s < STUCK_S:
            causes.append("it is blocked or too slow; check what reads it")
        if self.outbox is not None and self.outbox.fault:
            causes.insert(0, self.outbox.fault)
        return f"sink {self.sink.name}: {causes[0]}" if causes else None

    def offer(self, parcel: Parcel) -> None:
        if parcel.length and parcel.kind in self.kinds:
            if parcel.kind == "alarm" and self.outbox is not None:
                self.outbox.put(parcel.make())
                parcel = parcel._replace(length=0)  # it only wakes the thread
            for shed in self._queue.put(parcel, parcel.size_bytes):
                self._shed, self._shed_s = self._shed + shed.length, time.monotonic()
                if isinstance(shed, WholeFile):
                    shed.tried.set()
                self._warn("it is too slow, so its oldest records are dropped; check what reads it")

    def offer_whole(self, batches: list[Records]) -> WholeFile:
        own = (records for records in batches if records.kind in self.kinds)
        wanted = own if self.everything else map(Records.reported, own)
        whole = WholeFile([*map(self._with_unit, wanted)])
        self._queue.put(whole, 0)
        return whole

    def close(self) -> None:
        self._queue.close()

    def flushed(self, deadline_s: float) -> bool:
        """After `close`, wait for the sink until this monotonic time, and say whether it finished."""
        self._thread.join(max(0.0, deadline_s - time.monotonic()))
        return not self._thread.is_alive()

    def _deliver(self) -> None:
        while not self._queue.finished:
            parcel = self._queue.get(self._retry_s - time.monotonic() if self.outbox else None)
            if isinstance(parcel, WholeFile):
                waits = isinstance(self.sink, FileSink)
                parcel.is_written = self._attempt(
                    parcel, "input waits until it works again" if waits else _DROPPED
                )
                parcel.tried.set()
            elif parcel is not None and parcel.length and not self._attempt(parcel, _DROPPED):
                self._failed += parcel.length
            self._send_alarms()
        try:
            self.sink.close()
        except Exception as error:
            self._note(error, _DROPPED)

    def _send_alarms(self) -> None:
        """Those in the outbox, in order, until one fails."""
        while self.outbox and time.monotonic() >= self._retry_s:
            parcel = Parcel.of(Records.from_dicts("alarm", [alarm := self.outbox.first()]))
            if self._attempt(parcel, "alarms wait until it works again"):
                self.outbox.remove(alarm)
                self._pause_s = FIRST_RETRY_S
            else:
                self._retry_s = time.monotonic() + self._pause_s
                self._pause_s = min(2 * self._pause_s, LONGEST_RETRY_S)

    def _attempt(self, parcel: Parcel | WholeFile, outcome: str) -> bool:
        self._writing_since_s = time.monotonic()
        try:
            if isinstance(parcel, WholeFile):
                self.sink.write_whole(parcel.batches)
            else:
                self.sink.write(self._with_unit(parcel.make()))
            self._causes.pop(parcel.kind, None)
        except Exception as error:  # a sink is a plugin, and may raise anything
            self._causes[parcel.kind] = str(error) or type(error).__name__
            self._note(error, outcome)
        self._writing_since_s = math.inf
        return parcel.kind not in self._causes

    def _with_unit(self, records: Records) -> Records:
        if unit := self.sink.unit:
            records = Records(records.kind, {"unit": [unit] * len(records), **records.columns})
        return records

    def _note(self, error: Exception, outcome: str) -> None:
        self.errors += 1
        self.reader_gone = isinstance(error, BrokenPipeError) and _prints(self.sink)
        self._warn(f"{str(error) or type(error).__name__}; {outcome}")

    def _warn(self, message: str) -> None:
        self._warnings.give(f"sink {self.sink.name}: {message}")


def _prints(sink: Sink) -> bool:
    return isinstance(sink, FileSink) and sink.path == "-"


def _usual_kinds(sink: Sink, everything: bool) -> Collection[str]:
    """Standard output gets what `infer` prints. A file gets tracks, as detections would fill a disk."""
    if not isinstance(sink, FileSink):
        return record_kinds()
    if everything or _prints(sink):
        return {*record_kinds()} - {"status", "track"}
    return {*labelled_kinds(), *rule_kinds(), "track"}
