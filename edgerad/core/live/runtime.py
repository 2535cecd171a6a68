"""`edgerad run` as an object: frames in, records out, until it is told to stop."""

import math
import threading
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from edgerad.core.data.frames import Frame, Refusal
from edgerad.core.data.records import Records
from edgerad.core.errors import EdgeradError, InputError, UsageError, log, naming, needs_extra
from edgerad.core.live.control import Command, ControlSocket, default_control_path
from edgerad.core.live.delivery import Delivery
from edgerad.core.live.health import Health
from edgerad.core.live.hot_swap import Clips, HotSwap, new_hot_swap
from edgerad.core.live.kept_models import KeptModels
from edgerad.core.live.receiver import Receiver
from edgerad.core.live.service import notify_systemd
from edgerad.core.live.settings import RunSettings, split_sink
from edgerad.core.live.sink_thread import SinkThread
from edgerad.core.live.swapping import Swapper
from edgerad.core.live.watch import FileWatch
from edgerad.core.model.loading import Model, load_model
from edgerad.core.pipeline.pipeline import Pipeline
from edgerad.core.pipeline.rules import Rules
from edgerad.core.pipeline.tracking import Tracking, trackers_for
from edgerad.core.registry import plugins
from edgerad.core.roles.sink import Sink
from edgerad.core.roles.source import InputFile
from edgerad.core.sinks import new_sink

if TYPE_CHECKING:
    from edgerad.core.live.view.feed import Feed


STATUS_INTERVAL_S = 1.0
DETECTION_FLUSH_S, OUTPUT_FLUSH_S = 0.8, 1.1  # how long each may go on after the request to stop


class Runtime:
    """Receives, detects and delivers in threads of its own, for as long as its `with` block lasts.

    `sinks` are used beside those of the settings; with `everything` they get more than detections.

    >>> with Runtime(RunSettings(model="sea"), sinks=[my_sink]) as runtime:
    ...     runtime.wait(60)
    """

    def __init__(self, settings: RunSettings, sinks: Sequence[Sink] = (), everything: bool = False) -> None:
        self.settings, self._given_sinks, self._everything = settings, sinks, everything
        self.control: Path | None = None
        self.view_url: str | None = None
        self._clips: Clips | None = None
        self._feed: Feed | None = None
        self._tracking: Tracking | None = None
        self._stop_s, self._report_s = math.inf, 0.0
        self._thread = threading.Thread(target=self._detect, name="detection", daemon=True)

    def __enter__(self) -> Self:
        settings = self.settings
        with ExitStack() as stack:
            # The source comes first, so that nothing is missed while loading.
            self._receiver = Receiver(settings.source, settings.radar)
            self.source = self._receiver.source.address
            self._delivery = Delivery(self.source)
            self._rules = Rules()
            stack.callback(self._stop)
            path = Path(settings.model)
            is_bundled = settings.model in plugins().offers("model") and not path.is_file()
            self._kept = KeptModels(path, None if is_bundled else settings.state_folder)
            is_watched = settings.watch and not is_bundled
            watch = FileWatch(path, lambda: self._swapper.take_file()) if is_watched else None
            self._kept.start(partial(load_model, **settings.decision_options), self._prepare)
            self._open_sinks()
            self._open_desk()
            if control := settings.control:
                self.control = default_control_path(self.source) if control is True else Path(control)
                stack.callback(ControlSocket(self.control, self._commands()).close)
            if settings.view:
                self._open_view(settings.view, stack)
            if watch is not None:
                stack.callback(watch.close)
                watch.start()
            self._cleanup = stack.pop_all()
        log.info("listening on %s with the model %s", self.source, self._hot_swap.model.id)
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
        """Let it run. False means that the source has ended, or that nobody reads the only output."""
        self._thread.join(seconds)
        if not self._thread.is_alive():
            if self._receiver.source.ended and not self._receiver.error:
                if self._health.counts["refused_frames"]:
                    raise InputError(f"{self.source}: {self._health.refusal}")
                return False
            raise self._receiver.error or EdgeradError(
                f"{self.source}: detection has stopped; start it again"
            )
        sinks = self._delivery.sinks
        return not (len(sinks) == 1 and sinks[0].reader_gone and not (self._clips or self._feed))

    def status(self) -> dict[str, Any]:
        """The status record as of now."""
        backlog_s = self._receiver.frames.oldest_age_s
        status = self._health.status(self._hot_swap.model.id, backlog_s, self._counts(), self._output_fault())
        return {"unit": self.settings.unit, **status} if self.settings.unit else status

    def swap(self, model: str | PathLike[str], **decision_options: Any) -> str:
        """Load, check and warm a model beside the old one, and return its id. A bad one raises."""
        return self._swapper.swap(str(model), None, decision_options)

    def roll_back(self) -> str:
        """Return to the model before, and give its id. The next start keeps to it too."""
        return self._swapper.roll_back()

    def _commands(self) -> dict[str, Command]:
        return {
            "swap": lambda asked, model: {
                "model": self._swapper.swap(asked["name"], model, asked["options"])
            },
            "rollback": lambda *_: {"model": self.roll_back()},
            "status": lambda *_: self.status(),
        }

    @property
    def _hot_swap(self) -> HotSwap:
        return self._swapper.current

    @property
    def _has_alarms(self) -> bool:
        return any("alarm" in rule.gives for rule in self._rules.rules)

    def _prepare(self, model: Model) -> None:
        settings = self.settings
        task, (model, tracker) = plugins().task(model.task), model.with_input_options(settings.tracker)
        # Where the task has no tracker, one is kept ready for a model of another task.
        if tracker != {"name": "none"} and (tracker or trackers_for(None)):
            self._tracking = Tracking(tracker, task.name if trackers_for(task.name) else None)
        self._rules.close()  # those of a model that could not start
        self._rules = Rules(settings.rules, is_live=True)
        self._rules.check(task, [*task.kinds(), *["track"] * bool(self._tracking)])
        if settings.clips:
            if "clips" not in task.parts:
                raise UsageError(f"there are no clips of {task.takes}; use `edgerad record`")
            usual = {"on": "alarm"} if self._has_alarms else {}
            self._clips = task.part("clips")(usual | settings.clips, self._tracking)
        tape_s = self._clips.before_s if self._clips else None
        hot_swap_of = partial(new_hot_swap, tracking=self._tracking, tape_s=tape_s)
        self._swapper = Swapper(model, hot_swap_of, self._kept)
        source = self._receiver.source
        silence_s = settings.silence_s if source.is_steady else math.inf
        self._health = Health(self.source, silence_s, source.loss_advice)

    def _open_sinks(self) -> None:
        settings, delivery = self.settings, self._delivery
        delivery.sinks += (SinkThread(sink, settings, None, self._everything) for sink in self._given_sinks)
        for routing, table in map(split_sink, settings.sinks):
            delivery.sinks.append(SinkThread(new_sink(table), settings, routing.records, routing.all))
            if delivery.sinks[-1].kinds == {"alarm"} and not self._has_alarms:
                log.warning("sink %s: no rule raises alarms, so it sends none; add a zone", table["name"])

    def _open_desk(self) -> None:
        settings, delivery, task = self.settings, self._delivery, plugins().task(self._hot_swap.model.task)
        folder = Path(settings.clips["folder"]) if settings.clips else settings.state_folder
        if self._has_alarms and "alarms" in task.parts:
            delivery.desk = task.part("alarms")(folder, delivery.store_alarms, delivery.publish_alarms)

    def _open_view(self, address: str | bool, stack: ExitStack) -> None:
        with needs_extra("view", "the live view"):
            from edgerad.core.live.view.server import ViewServer

        server = ViewServer(
            "" if address is True else str(address), self.status, lambda: self._hot_swap.model
        )
        stack.callback(server.close)
        self._feed, self.view_url = server.feed, server.url
        self._delivery.show, desk = server.feed.add_records, self._delivery.desk
        for panel in server.feed.panels.values():
            panel.begin(self._rules.rules, desk.latest if desk else lambda count: [])

    def _detect(self) -> None:
        frames = self._receiver.frames
        while not frames.finished and time.monotonic() < self._stop_s + DETECTION_FLUSH_S:
            if (frame := frames.get(self._report_s - time.monotonic())) is not None:
                self._take(frame)
            self._report_if_due()
        self._receiver.count_shed(frames.clear())
        self._deliver_tracks(end=True)
        deadline_s = min(self._stop_s, time.monotonic()) + DETECTION_FLUSH_S
        if self._delivery.desk is not None:
            self._delivery.desk.close(deadline_s + (OUTPUT_FLUSH_S - DETECTION_FLUSH_S) / 2)
        if self._clips is not None:
            self._clips.close(deadline_s)
        if not self._receiver.source.ended:  # a fault of the last second has not been logged yet
            self._health.tick(self._counts(), self._output_fault())
        last = self.status() | {"state": "stopped", "fault": None}
        self._delivery.publish(Records.from_dicts("status", [last]))

    def _take(self, frame: Frame) -> None:
        self._health.heard(frame)
        try:
            if isinstance(frame, Refusal):
                self._hot_swap.restart()
                raise InputError(frame.cause)
            (self._judge_file if isinstance(frame, InputFile) else self._judge)(frame)
        except EdgeradError as error:
            self._health.refused(str(error))
        except Exception as error:  # a plugin's fault must not end the run
            self._health.refused(f"a stage failed with {error!r} and starts afresh; tell its plugin's author")
            self._hot_swap.restart()
        self._deliver_tracks()

    def _judge(self, frame: Any) -> None:
        self._swapper.saw(frame)
        hot_swap = self._hot_swap
        for verdicts in (batches := hot_swap.push(frame)):
            self._delivery.deliver(verdicts, frame, self._rules)
        self._pass_on(hot_swap, frame, batches)

    def _judge_file(self, file: Any) -> None:
        """A bad file is logged and counted, and the next is taken."""
        hot_swap, is_delivered = self._hot_swap, False
        task, pipeline = plugins().task(hot_swap.model.task), Pipeline(hot_swap.model)
        pipeline.after_batch = self._during_file
        try:
            with naming(file.path):
                opened = hot_swap.open(file)
                if not isinstance(opened, Frame):
                    raise InputError(f"a folder gives no {task.takes}; use `edgerad infer`")
                rules, ruled = self._rules.for_input(opened, self._during_file), []
                for verdicts in (batches := list(task.run(pipeline, opened))):
                    ruled += rules.on_verdicts(verdicts, verdicts.records(str(file.path), everything=True))
                self._delivery.deliver_whole(ruled + rules.finish(), self._during_file)
                is_delivered = True
        except EdgeradError as error:
            self._health.refused_file(str(error))
            log.error("%s", error)
            return
        finally:
            file.done(is_delivered)
        self._pass_on(hot_swap, opened, batches)
        self._health.heard(opened)

    def _during_file(self) -> None:
        if time.monotonic() > self._stop_s + DETECTION_FLUSH_S / 2:
            raise InputError("the run was stopped before it was finished; the next start takes it again")
        self._report_if_due()

    def _pass_on(self, hot_swap: HotSwap, frame: Any, batches: list[Any]) -> None:
        coverage = Counter[str]()
        for verdicts in batches:
            self._health.counts.update(verdicts.counts())
            coverage.update(verdicts.coverage())
        if self._feed is not None:
            self._feed.show(hot_swap.model.task, frame, batches)
        self._health.judged(coverage, hot_swap.warm_up_s, hot_swap.deafness)
        events, desk = self._track_events(), self._delivery.desk
        if desk is not None:
            desk.follow(batches, events)
        clip = self._clips.follow(frame, hot_swap, batches, events) if self._clips else None
        self._delivery.deliver_tracks(events, clip)

    def _deliver_tracks(self, end: bool = False) -> None:
        self._delivery.deliver_tracks(self._track_events(end))

    def _track_events(self, end: bool = False) -> list[Records]:
        """The tracker's events, and what rules made of them. With `end`, the open tracks are ended."""
        if self._tracking and end:
            self._tracking.finish()
        try:
            batches = self._rules.on_tracks(self._tracking, self.source) if self._tracking else []
            return batches + (self._rules.finish() if end else [])
        except Exception as error:  # a plugin's fault must not end the run
            self._health.refused(f"a rule failed with {error!r}; tell its plugin's author")
            return []

    def _report_if_due(self) -> None:
        if time.monotonic() < self._report_s:
            return
        self._report_s = time.monotonic() + STATUS_INTERVAL_S
        state, fault = self._health.tick(self._counts(), self._output_fault())
        if state in ("silent", "refused") and not self._health.is_judging:
            self._deliver_tracks(end=True)
            if self._clips is not None:
                self._clips.end()
        self._delivery.publish(Records.from_dicts("status", [self.status()]))
        notify_systemd(f"WATCHDOG=1\nSTATUS={' '.join((fault or state).split())}")

    def _counts(self) -> dict[str, int]:
        return {
            **self._receiver.counts,
            **self._delivery.counts,
            **self._swapper.counts.copy(),
            "clips": self._clips.count if self._clips else 0,
        }

    def _output_fault(self) -> str | None:
        faults = [thread.fault for thread in self._delivery.sinks]
        faults += (part.fault for part in (self._rules, self._clips, self._delivery.desk, self._kept) if part)
        return "; also ".join(filter(None, faults)) or None

    def _stop(self) -> None:
        self._stop_s = min(self._stop_s, time.monotonic())
        deadline_s = self._stop_s + OUTPUT_FLUSH_S
        self._receiver.stop()
        if self._thread.is_alive():
            self._thread.join(deadline_s - time.monotonic())
        if self._clips is not None:
            self._clips.close(deadline_s)
        if self._delivery.desk is not None:
            self._delivery.desk.close(deadline_s)
        self._rules.close()
        self._delivery.close(deadline_s)
