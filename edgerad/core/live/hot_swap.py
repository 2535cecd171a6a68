"""A pipeline on a live stream, whose model can change between two frames."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

from edgerad.core.data.frames import Frame
from edgerad.core.data.records import Records
from edgerad.core.model.loading import Model
from edgerad.core.pipeline.pipeline import Pipeline
from edgerad.core.pipeline.tracking import Tracking
from edgerad.core.registry import plugins
from edgerad.core.roles.source import InputFile

WARM_UP_S = 5.0


class HotSwap:
    """For frames that stand alone. One thread calls `push`, and another may call `swap`.

    A task whose frames form a stream has a subclass. With `tape_s`, its clips can reach that far back.
    """

    deafness: str | None = None  # why the frames hold nothing, where the task can tell that they should

    def __init__(self, model: Model, tracking: Tracking | None = None, tape_s: float | None = None) -> None:
        self.model = model  # the one that was accepted last
        self._tracking = tracking if tracking and model.task in tracking.tracker.tasks else None
        self.restart()

    @property
    def warm_up_s(self) -> float:
        """How long a stream may go on before its first score."""
        return WARM_UP_S

    def open(self, file: InputFile) -> Any:
        """A file that a source has given in a frame's place."""
        return plugins().task(self.model.task).open(file.path, file.options)

    def push(self, frame: Any) -> list[Any]:
        """The verdicts that this frame completes."""
        return list(self.pipeline.push(frame))

    def restart(self) -> None:
        """Forget the stream, and go on with the model that was accepted last."""
        self.pipeline = Pipeline(self.model, self._tracking)

    def swap(self, model: Model, latest: Frame | None) -> None:
        """Take a model of the same task, or raise if it does not fit the latest frame."""
        if latest is not None:
            list(Pipeline(model).push(latest))
        self.model = model
        self.restart()


class Clips(Protocol):
    """A task's part that keeps the stream round each alarm. It is made from [clips] and the `Tracking`."""

    before_s: float  # how far back a clip reaches
    count: int  # of the clips that reached the disk
    fault: str | None  # why the latest alarm has no whole clip

    def follow(
        self, frame: Any, hot_swap: HotSwap, batches: Sequence[Any], events: Sequence[Records]
    ) -> Path | None:
        """Take the latest frame with its verdicts, tracks and alarms, and return the clip that holds it."""

    def end(self) -> None:
        """The stream has stopped, so finish the clip that is open."""

    def close(self, deadline_s: float) -> None: ...


def new_hot_swap(model: Model, tracking: Tracking | None = None, tape_s: float | None = None) -> HotSwap:
    return plugins().task(model.task).part("hot_swap", HotSwap)(model, tracking, tape_s)
