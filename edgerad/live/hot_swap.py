"""A pipeline on a live stream, whose model can change between two windows."""

import math
import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from edgerad.data.chips import Chip
from edgerad.data.pulses import Pulses
from edgerad.data.records import Verdicts
from edgerad.live.history import History
from edgerad.live.receiver import Frame
from edgerad.live.recording.tape import Tape
from edgerad.model.loading import Model
from edgerad.pipeline.pipeline import Pipeline, check_chip


@dataclass
class _Shift:
    """A pipeline, and the part of the stream that it answers for."""

    pipeline: Pipeline
    tape: Tape | None
    fed_until: int = 0
    first_window: int = 0

    def judge(self, blocks: Iterable[Pulses], stop_window: float = math.inf) -> Iterator[Verdicts]:
        for block in blocks:
            if self.tape is not None:
                self.tape.add(self.pipeline, block)
            self.fed_until = block.stop_pulse
            for verdicts in self.pipeline.push(block):
                assert verdicts.grid is not None
                if self.first_window <= verdicts.grid.first_pulse < stop_window:
                    yield replace(verdicts, features=np.empty(0))  # too large to keep through a long gap


class HotSwap:
    """One thread calls `push`, and another may call `swap`. With `tape_s`, clips can reach that far back."""

    def __init__(self, model: Model, tape_s: float | None = None) -> None:
        self._tape_s = tape_s
        self._history = History()  # a new one for each stream
        self._current = self._new_shift(model)
        self._next: _Shift | None = None
        self._latest: dict[str, Frame] = {}
        self._lock = threading.RLock()

    @property
    def pipeline(self) -> Pipeline:
        return self._current.pipeline

    @property
    def tape(self) -> Tape | None:
        return self._current.tape

    @property
    def model(self) -> Model:
        """The model that was accepted last."""
        return (self._next or self._current).pipeline.model

    def push(self, frame: Frame) -> list[Verdicts]:
        with self._lock:
            self._latest["sar" if isinstance(frame, Chip) else "sea"] = frame
            if isinstance(frame, Chip):
                if self._next is not None and self.model.task == "sar":
                    self._current, self._next = self._next, None
                check_chip(self.pipeline.model, frame)
                return [self.pipeline.classify([frame])]
            if not self.pipeline.windower.continues(frame) or self.model.task != "sea":
                if self._history or self._next:
                    self.restart()
                self.pipeline.check(frame)
            self._history.add(frame, self.pipeline.windower.next_window - self.pipeline.model.hop)
            if self._next is None:
                return list(self._current.judge([frame]))
            return self._hand_over(self._next, frame)

    def restart(self) -> None:
        """Forget the stream, and go on with the model that was accepted last."""
        with self._lock:
            self._current, self._next, self._history = self._new_shift(self.model), None, History()

    def swap(self, model: Model) -> None:
        """Warm `model` on the latest frames, beside the old one. It takes over with the next frame.

        Raises if it does not fit the stream, and then nothing has changed.
        """
        shift = self._new_shift(model)
        with self._lock:
            latest, history = self._latest.get(model.task), self._history
            judged_until = self.pipeline.windower.next_window - self.pipeline.model.hop
            inherits = self._next is None and shift.pipeline.meanings() == self.pipeline.meanings()
            if latest is None and model.task != self.model.task:
                raise model.wrong_task(self.model.task)
        if isinstance(latest, Chip):
            check_chip(model, latest)
            Pipeline(model).classify([latest])
        elif latest is not None:
            shift.pipeline.check(latest)
            past = [block for block in history.since(0) if block.stop_pulse <= judged_until]
            list(shift.judge(past[-1:] if inherits else past, stop_window=0))
        with self._lock:
            if history is not self._history:  # the stream began again meanwhile
                shift = self._new_shift(model)
            if model.task == self.pipeline.model.task == "sea":
                shift.first_window = self._seam(model.hop)
                shift.pipeline.windower.seams.add(shift.first_window)
                self.pipeline.windower.seams = {self._current.first_window, shift.first_window}
            self._next = shift

    def _new_shift(self, model: Model) -> _Shift:
        return _Shift(Pipeline(model), None if self._tape_s is None else Tape(self._tape_s))

    def _seam(self, hop: int) -> int:
        """The first window on a grid of `hop` that starts after every window given out so far."""
        owed = max(self.pipeline.windower.next_window, self._current.first_window)
        latest = owed // hop * hop
        given = owed - self.pipeline.model.hop if owed > self._current.first_window else owed - 1
        return latest if latest > given else latest + hop

    def _hand_over(self, shift: _Shift, block: Pulses) -> list[Verdicts]:
        """The old model judges the windows that start before the seam, and the new one the rest."""
        old, verdicts = self._current, list[Verdicts]()
        if old.pipeline.windower.next_window < shift.first_window:
            verdicts += old.judge([block], stop_window=shift.first_window)
            if old.pipeline.windower.next_window < shift.first_window:
                return verdicts
        self._current, self._next = shift, None
        missed = self._history.since(shift.fed_until)
        verdicts += shift.judge(block for block in missed if block.stop_pulse <= old.fed_until)
        if shift.pipeline.windower.next_window == old.pipeline.windower.next_window:
            adopted = shift.pipeline.adopt(old.pipeline.snapshot())
            if adopted and shift.tape is not None:  # its memory no longer follows from what it was given
                shift.tape.clear()
        verdicts += shift.judge(block for block in missed if block.stop_pulse > old.fed_until)
        return verdicts
