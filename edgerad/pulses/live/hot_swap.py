"""Changes the model of a live stream of pulses between two windows, so that none is lost or repeated."""

import math
import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from edgerad.core import Frame, Model, Pipeline, Tracking, log
from edgerad.core.live import HotSwap
from edgerad.pulses.data.pulses import Pulses
from edgerad.pulses.data.verdicts import WindowVerdicts
from edgerad.pulses.live.hearing import Hearing
from edgerad.pulses.live.history import History
from edgerad.pulses.live.tape import Tape
from edgerad.pulses.windowing.antenna import Antenna
from edgerad.pulses.windowing.rates import aliasing

WARM_UP_WINDOWS = 8  # a stream may also take this many times a window and a hop to give its first score


@dataclass
class _Stretch:
    """A pipeline, and the part of the stream that it answers for."""

    pipeline: Pipeline
    tape: Tape | None
    fed_until: int = 0
    first_window: int = 0

    def judge(self, blocks: Iterable[Pulses], stop_window: float = math.inf) -> Iterator[WindowVerdicts]:
        def is_own(verdicts: WindowVerdicts) -> bool:
            return self.first_window <= verdicts.grid.first_pulse < stop_window

        for block in blocks:
            if self.tape is not None:
                self.tape.add(self.pipeline, block)
            self.fed_until = block.stop_pulse
            for verdicts in self.pipeline.push(block, wanted=is_own):
                yield replace(verdicts, features=np.empty(0))  # too large to keep through a long gap


class PulseHotSwap(HotSwap):
    def __init__(self, model: Model, tracking: Tracking | None = None, tape_s: float | None = None) -> None:
        self.model, self._tracking, self._tape_s = model, tracking, tape_s
        # A turn begins a new stream with a new windower, so only an antenna that outlasts them sees it.
        self._antenna, self._hearing, self._lock = Antenna(), Hearing(), threading.RLock()
        self._warning: str | None = None
        self._next: _Stretch | None = None
        self.restart()

    @property
    def warm_up_s(self) -> float:
        expects = self.model.expects
        return super().warm_up_s + WARM_UP_WINDOWS * (expects["window"] + expects["hop"]) / expects["prf_hz"]

    def push(self, frame: Pulses) -> list[WindowVerdicts]:
        with self._lock:
            self.model.check_task(frame)
            if not self.pipeline.framer.continues(frame):
                if self._history or self._next:
                    self.restart()
                self.pipeline.check(frame)
                if (warning := aliasing(frame.radar)) and warning != self._warning:
                    log.warning("%s", warning)
                self._warning = warning
            self._antenna.check(frame)
            self._hearing.add(frame)
            self.deafness = self._hearing.fault
            self._history.add(frame, self.pipeline.framer.next_window - self.pipeline.framer.hop)
            if self._next is None:
                return list(self._current.judge([frame]))
            return self._hand_over(self._next, frame)

    def restart(self) -> None:
        with self._lock:
            if self._tracking:
                self._tracking.finish()
            self._history = History()  # a new one for each stream
            self._begin(self._new_stretch(self.model))

    def swap(self, model: Model, latest: Frame | None) -> None:
        """Warm `model` on the latest pulses, beside the old one. It takes over with the next block."""
        new = self._new_stretch(model)
        with self._lock:
            history, judged_until = self._history, self.pipeline.framer.next_window - self.pipeline.framer.hop
            inherits = self._next is None and new.pipeline.meanings() == self.pipeline.meanings()
        if latest is not None:
            new.pipeline.check(latest)
            past = [block for block in history.since(0) if block.stop_pulse <= judged_until]
            list(new.judge(past[-1:] if inherits else past, stop_window=0))
        with self._lock:
            if history is not self._history:  # the stream began again meanwhile
                new = self._new_stretch(model)
            hop = model.expects["hop"]
            if isinstance(latest, Pulses):
                hop = new.pipeline.framer.window_for(latest.radar)[1]
            new.first_window = self._seam(hop)
            new.pipeline.framer.seams.add(new.first_window)
            self.pipeline.framer.seams = {self._current.first_window, new.first_window}
            self.model, self._next = model, new

    def _begin(self, new: _Stretch) -> None:
        self._current, self.pipeline, self.tape = new, new.pipeline, new.tape
        self._next = None
        self.pipeline.tracking = self._tracking

    def _new_stretch(self, model: Model) -> _Stretch:
        return _Stretch(Pipeline(model), None if self._tape_s is None else Tape(self._tape_s))

    def _seam(self, hop: int) -> int:
        """Where the new model takes over: the first window on a grid of `hop` after all those given out."""
        owed = max(self.pipeline.framer.next_window, self._current.first_window)
        latest = owed // hop * hop
        given = owed - self.pipeline.framer.hop if owed > self._current.first_window else owed - 1
        return latest if latest > given else latest + hop

    def _hand_over(self, new: _Stretch, block: Pulses) -> list[WindowVerdicts]:
        """The old model judges the windows that start before the seam, and the new one the rest."""
        old, verdicts = self._current, list[WindowVerdicts]()
        if old.pipeline.framer.next_window < new.first_window:
            verdicts += old.judge([block], stop_window=new.first_window)
            if old.pipeline.framer.next_window < new.first_window:
                return verdicts
        self._begin(new)
        missed = self._history.since(new.fed_until)
        verdicts += new.judge(block for block in missed if block.stop_pulse <= old.fed_until)
        if new.pipeline.framer.next_window == old.pipeline.framer.next_window:
            adopted = new.pipeline.adopt(old.pipeline.snapshot())
            if adopted and new.tape is not None:  # its memory no longer follows from what it was given
                new.tape.clear()
        verdicts += new.judge(block for block in missed if block.stop_pulse > old.fed_until)
        return verdicts
