"""`edgerad run` as an object: packets in, records out, until it is told to stop."""

import logging
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cache, partial
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from edgerad import modelfile
from edgerad.errors import EdgeradError, ModelError, naming
from edgerad.frames import Pulses
from edgerad.inference import new_tracker
from edgerad.live.control import ControlSocket, default_control_path
from edgerad.live.detector import Detector
from edgerad.live.health import Health
from edgerad.live.outlet import Outlet, Parcel
from edgerad.live.receiver import Frame, Receiver
from edgerad.live.service import notify_systemd
from edgerad.live.settings import RunSettings, split_sink
from edgerad.live.watch import FileWatch
from edgerad.model import Model, load_model, model_path
from edgerad.records import Records, Verdicts
from edgerad.sinks import new_sink
from edgerad.stages import Sink

log = logging.getLogger("edgerad")

STATUS_INTERVAL_S = 1.0
DETECTION_FLUSH_S, SINK_FLUSH_S = 0.9, 1.4  # from the request to stop


class Runtime:
    """Receives, detects and delivers in threads of its own, for as long as its `with` block lasts.

    >>> with Runtime(RunSettings(model="sea"), sinks=[my_sink]) as runtime:
    ...     runtime.wait(60)
    """

    def __init__(self, settings: RunSettings, sinks: Sequence[Sink] = ()) -> None:
        self.settings, self._given_sinks = settings, sinks
        self.view_url: str | None = None
        self.control: Path | None = None
        self._options = settings.decision_options
        self._outlets: list[Outlet] = []
        self._swapping = threading.Lock()
        self._stop_s = np.inf
        self._thread = threading.Thread(target=self._detect, name="detection", daemon=True)

    def __enter__(self) -> Self:
        settings = self.settings
        with ExitStack() as stack:
            self._receiver = Receiver(settings.source)  # first, so that nothing is missed while loading
            stack.callback(self._stop)
            self.source = self._receiver.source
            path = model_path(settings.model)
            watch = FileWatch(path, partial(self.swap, path))
            self._detector = Detector(load_model(settings.model, **self._options))
            self._tracker = None if settings.tracker == {"name": "none"} else new_tracker(settings.tracker)
            self._outlets += map(Outlet, self._given_sinks)
            for routing, table in map(split_sink, settings.sinks):
                self._outlets.append(Outlet(new_sink(table), routing.records, routing.all))
            self._health = Health(self.source, settings.silence_s)
            if control := settings.control:
                self.control = default_control_path(self.source) if control is True else Path(control)
                stack.callback(ControlSocket(self.control, self._swap).close)
            if settings.watch:
                stack.callback(watch.close)
                watch.start()
            self._thread.start()
            self._cleanup = stack.pop_all()
        log.info("listening on %s with the model %s", self.source, self._detector.model.id)
        notify_systemd("READY=1")
        return self

    def __exit__(self, *error: object) -> None:
        notify_systemd("STOPPING=1")
        self._cleanup.close()

    def wait(self, seconds: float) -> bool:
        """Let it run. False means that there is no point in going on, as nobody reads its only output."""
        self._thread.join(seconds)
        if not self._thread.is_alive():
            raise EdgeradError(f"{self.source}: detection has stopped unexpectedly; start it again")
        return not (len(self._outlets) == 1 and self._outlets[0].reader_gone)

    def status(self) -> dict[str, Any]:
        """The status record as of now."""
        backlog_s = self._receiver.frames.oldest_age_s
        return self._health.status(self._detector.model.id, backlog_s, self._counts())

    def swap(self, model: str | PathLike[str], **decision_options: Any) -> str:
        """Load, check and warm a model beside the old one, and return its id. A bad one raises."""
        return self._swap(str(model), None, decision_options)

    def _swap(self, name: str, content: bytes | None, changes: Mapping[str, Any]) -> str:
        with self._swapping:
            try:
                with naming(name):
                    content = modelfile.read_bytes(model_path(name)) if content is None else content
                    model = Model(content, {**self._options, **changes})
                    self._detector.swap(model)
            except Exception as error:  # a plugin may raise anything
                self._health.counts["swaps_refused"] += 1
                cause = error if isinstance(error, EdgeradError) else f"{name}: it failed with {error!r}"
                refusal = ModelError(f"{cause} ({self._detector.model.id} goes on)")
                log.warning("refused %s", refusal)
                raise refusal from error
            self._options = {**self._options, **changes}
            self._health.counts["swaps"] += 1
            log.info("swapped to the model %s", model.id)
            return model.id

    def _detect(self) -> None:
        frames, report_s = self._receiver.frames, time.monotonic()
        while not frames.finished and time.monotonic() < self._stop_s + DETECTION_FLUSH_S:
            if (frame := frames.get(report_s - time.monotonic())) is not None:
                self._take(frame)
            if time.monotonic() >= report_s:
                report_s = time.monotonic() + STATUS_INTERVAL_S
                self._report()
        self._receiver.count_shed(frames.clear())
        self._end_tracks()
        self._publish(Records.from_dicts("status", [self.status() | {"state": "stopped", "fault": None}]))

    def _take(self, frame: Frame) -> None:
        self._health.heard()
        if isinstance(frame, Pulses):
            self._health.counts["pulses"] += len(frame.iq)
            self._health.cells = frame.cell_count
        try:
            stream = self._detector.history
            batches = self._detector.push(frame)
            if self._detector.history is not stream:
                self._end_tracks()
            for verdicts in batches:
                self._deliver(verdicts)
        except EdgeradError as error:
            self._health.refused(str(error))
        except Exception as error:  # a plugin's fault must not end a month's watch
            self._health.refused(f"a stage failed with {error!r} and starts afresh; tell its plugin's author")
            self._detector.restart()

    def _deliver(self, verdicts: Verdicts) -> None:
        self._health.judged(verdicts)
        if verdicts.grid is None:
            self._publish(verdicts.records(self.source))
            return
        light = replace(verdicts, features=np.empty(0))  # a queue must not hold the features
        everything = cache(partial(light.records, self.source, everything=True))
        detections = cache(partial(light.records, self.source))
        for outlet in self._outlets:
            if outlet.everything:
                outlet.offer(Parcel.deferred("window", verdicts.grid.faults.size, everything))
            elif "window" in outlet.kinds and verdicts.columns["detected"].any():
                outlet.offer(Parcel.of(detections()))
        if self._tracker is not None:
            events = self._tracker.update(verdicts)
            self._health.counts["tracks"] += events.columns.get("event", []).count("new")
            self._publish(events.with_input(self.source))

    def _end_tracks(self) -> None:
        if self._tracker is not None:
            self._publish(self._tracker.finish().with_input(self.source))

    def _report(self) -> None:
        state, fault = self._health.tick(self._counts())
        if state == "silent":
            self._end_tracks()
        self._publish(Records.from_dicts("status", [self.status()]))
        notify_systemd(f"WATCHDOG=1\nSTATUS={' '.join((fault or state).split())}")

    def _publish(self, records: Records) -> None:
        for outlet in self._outlets:
            outlet.offer(Parcel.of(records))

    def _counts(self) -> dict[str, int]:
        return self._receiver.counts | {
            "dropped_records": sum(outlet.dropped for outlet in self._outlets),
            "sink_errors": sum(outlet.errors for outlet in self._outlets),
        }

    def _stop(self) -> None:
        self._stop_s = time.monotonic()
        self._receiver.stop()
        if self._thread.is_alive():
            self._thread.join(self._stop_s + SINK_FLUSH_S - time.monotonic())
        for outlet in self._outlets:
            outlet.close()
        for outlet in self._outlets:
            if not outlet.flushed(self._stop_s + SINK_FLUSH_S):
                log.warning("sink %s: it is blocked, so its last records are dropped", outlet.sink.name)
