"""A pipeline on a live stream, whose model can change between two frames."""

from typing import TYPE_CHECKING, Any

from edgerad.data.frames import Frame
from edgerad.model.loading import Model
from edgerad.pipeline.pipeline import Pipeline
from edgerad.pipeline.tracking import Tracking

if TYPE_CHECKING:
    from edgerad.live.recording.tape import Tape


class HotSwap:
    """For frames that stand alone. One thread calls `push`, and another may call `swap`.

    A task whose frames form a stream has a subclass. With `tape_s`, its clips can reach that far back.
    """

    def __init__(self, model: Model, tracking: Tracking | None = None, tape_s: float | None = None) -> None:
        self.model = model  # the one that was accepted last
        self.pipeline = Pipeline(model)
        self.tape: Tape | None = None

    def push(self, frame: Any) -> list[Any]:
        """The verdicts that this frame completes."""
        return list(self.pipeline.push(frame))

    def restart(self) -> None:
        """Forget the stream, and go on with the model that was accepted last."""
        self.pipeline = Pipeline(self.model)

    def swap(self, model: Model, latest: Frame | None) -> None:
        """Take a model of the same task, or raise if it does not fit the latest frame."""
        if latest is not None:
            list(Pipeline(model).push(latest))
        self.model, self.pipeline = model, Pipeline(model)


def new_hot_swap(model: Model, tracking: Tracking | None = None, tape_s: float | None = None) -> HotSwap:
    return (model.job.part("hot_swap") if "hot_swap" in model.job.parts else HotSwap)(model, tracking, tape_s)
