"""`edgerad run` as an object: packets in, records out, until it is told to stop."""

import logging
import math
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from edgerad.data.pulses import Pulses
from edgerad.data.records import Records
from edgerad.errors import EdgeradError, ModelError, UsageError, naming
from edgerad.live.control import ControlSocket, default_control_path
from edgerad.live.delivery import Delivery
from edgerad.live.health import Health
from edgerad.live.hot_swap import HotSwap
from edgerad.live.receiver import Frame, Receiver
from edgerad.live.recording.clips import Clips
from edgerad.live.service import notify_systemd
from edgerad.live.settings import ClipSettings, RunSettings, split_sink
from edgerad.live.sink_thread import Outlet
from edgerad.live.watch import FileWatch
from edgerad.model import modelfile
from edgerad.model.loading import Model, load_model, model_path
from edgerad.pipeline.inference import new_tracker
from edgerad.roles.sink import Sink
from edgerad.sinks import new_sink

if TYPE_CHECKING:
    from edgerad.live.view.feed import Feed

log = logging.getLogger("edgerad")

STATUS_INTERVAL_S = 1.0
DETECTION_FLUSH_S, OUTPUT_FLUSH_S = 0.8, 1.1  # from the request to stop


class Runtime:
    """Receives, detects and delivers in threads of its own, for as long as its `with` block lasts.

    `sinks` are used beside those of the settings; with `everything` they get every window.

    >>> with Runtime(RunSettings(model="sea"), sinks=[my_sink]) as runtime:
    ...     runtime.wait(60)
    """

    def __init__(self, settings: RunSettings, sinks: Sequence[Sink] = (), everything: bool = False) -> None:
        self.settings, self._given_sinks, self._everything = settings, sinks, everything
        self.control: Path | None = None
        self.view_url: str | None = None
        self._options = settings.decision_options
        self._clips: Clips | None = None
        self._feed: Feed | None = None
        self._swapping = threading.Lock()
        self._stop_s = math.inf
        self._thread = threading.Thread(target=self._detect, name="detection", daemon=True)

    def __enter__(self) -> Self:
        settings = self.settings
        with ExitStack() as stack:
            self._receiver = Receiver(settings.source)  # first, so that nothing is missed while loading
            self.source = self._receiver.source
            self._delivery = Delivery(self.source)
            stack.callback(self._stop)
            path = model_path(settings.model)
            watch = FileWatch(path, partial(self.swap, path))
            self._prepare(load_model(settings.model, **self._options))
            if control := settings.control:
                self.control = default_control_path(self.source) if control is True else Path(control)
                stack.callback(ControlSocket(self.control, self._swap).close)
            if settings.view:
                self._open_view(settings.view, stack)
            if settings.watch:
                stack.callback(watch.close)
                watch.start()
            self._cleanup = stack.pop_all()
        log.info("listening on %s with the model %s", self.source, self._detector.model.id)
        if self.view_url:
            log.info("the live view is at %s", self.view_url)
        notify_systemd("READY=1")
        self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._stop_s = time.monotonic()
        notify_systemd("STOPPING=1")
        self._cleanup.close()

    def wait(self, seconds: float) -> bool:
        """Let it run. False means that there is no point in going on, as nobody reads its only output."""
        self._thread.join(seconds)
        if not self._thread.is_alive():
            raise EdgeradError(f"{self.source}: detection has stopped unexpectedly; start it again")
        outlets = self._delivery.outlets
        return not (len(outlets) == 1 and outlets[0].reader_gone and not (self._clips or self._feed))

    def status(self) -> dict[str, Any]:
        """The status record as of now."""
        backlog_s = self._receiver.frames.oldest_age_s
        return self._health.status(self._detector.model.id, backlog_s, self._counts())

    def swap(self, model: str | PathLike[str], **decision_options: Any) -> str:
        """Load, check and warm a model beside the old one, and return its id. A bad one raises."""
        return self._swap(str(model), None, decision_options)

    def _prepare(self, model: Model) -> None:
        settings, delivery = self.settings, self._delivery
        if settings.tracker != {"name": "none"}:
            delivery.tracker = new_tracker(settings.tracker)
        if settings.clips:
            with naming("clips"):
                clips = ClipSettings.from_options(settings.clips)
            if model.task != "sea":
                raise UsageError("clips are of pulses, not of SAR chips; keep those with `edgerad record`")
            if clips.on == "track" and delivery.tracker is None:
                raise UsageError('clips wait for tracks, but there is no tracker; set clips.on = "detection"')
            self._clips = Clips(clips)
        self._detector = HotSwap(model, self._clips.settings.before_s if self._clips else None)
        self._health = Health(self.source, settings.silence_s, self._receiver.advice)
        delivery.outlets += (Outlet(sink, None, self._everything) for sink in self._given_sinks)
        for routing, table in map(split_sink, settings.sinks):
            delivery.outlets.append(Outlet(new_sink(table), routing.records, routing.all))

    def _open_view(self, address: str | bool, stack: ExitStack) -> None:
        from edgerad.live.view import open_view

        server = open_view(address, self.status, lambda: self._detector.model)
        stack.callback(server.close)
        self._feed, self.view_url = server.feed, server.url
        self._delivery.show_tracks = server.feed.add_tracks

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
        self._delivery.end_tracks()
        last = self.status() | {"state": "stopped", "fault": None}
        self._delivery.publish(Records.from_dicts("status", [last]))

    def _take(self, frame: Frame) -> None:
        self._health.heard(frame)
        try:
            self._judge(frame)
        except EdgeradError as error:
            self._health.refused(str(error))
        except Exception as error:  # a plugin's fault must not end a month's watch
            self._health.refused(f"a stage failed with {error!r} and starts afresh; tell its plugin's author")
            self._detector.restart()
            self._delivery.end_tracks()

    def _judge(self, frame: Frame) -> None:
        detector = self._detector
        if isinstance(frame, Pulses) and not detector.pipeline.windower.continues(frame):
            self._delivery.end_tracks()
        batches = detector.push(frame)
        if self._feed is not None:
            self._feed.add(frame, batches)
        began_tracks = [self._delivery.deliver(verdicts, frame) for verdicts in batches]
        for verdicts in batches:
            self._health.judged(verdicts)
        if self._clips is not None and detector.tape is not None and isinstance(frame, Pulses):
            detected = (verdicts.columns["detected"].any() for verdicts in batches)
            alarm = any(began_tracks if self._clips.settings.on == "track" else detected)
            self._health.counts["clips"] += self._clips.follow(
                frame, detector.tape, detector.pipeline.model, alarm
            )

    def _report(self) -> None:
        state, fault = self._health.tick(self._counts())
        if state == "silent":
            self._delivery.end_tracks()
            if self._clips is not None:
                self._clips.end()
        self._delivery.publish(Records.from_dicts("status", [self.status()]))
        notify_systemd(f"WATCHDOG=1\nSTATUS={' '.join((fault or state).split())}")

    def _counts(self) -> dict[str, int]:
        return self._receiver.counts | self._delivery.counts

    def _stop(self) -> None:
        self._stop_s = min(self._stop_s, time.monotonic())
        deadline_s = self._stop_s + OUTPUT_FLUSH_S
        self._receiver.stop()
        if self._thread.is_alive():
            self._thread.join(deadline_s - time.monotonic())
        if self._clips is not None:
            self._clips.close(deadline_s)
        self._delivery.close(deadline_s)
