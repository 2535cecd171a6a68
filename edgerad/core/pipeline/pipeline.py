"""The one pipeline: frames -> extractor -> graph -> decision -> tracker."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from edgerad.core.data.arrays import Array
from edgerad.core.data.frames import Frame
from edgerad.core.data.verdicts import Verdicts
from edgerad.core.model.extraction import Extraction
from edgerad.core.model.loading import Model
from edgerad.core.pipeline.tracking import Tracking
from edgerad.core.registry import plugins
from edgerad.core.roles.stage import Stage
from edgerad.core.roles.task import option_names


class Pipeline:
    """One stream's stages and their memory. Pipelines may share a model."""

    def __init__(self, model: Model, tracking: Tracking | None = None) -> None:
        self.model, self.tracking, self._task = model, tracking, plugins().task(model.task)
        self.extractor, self.decision = model.new_extractor(), model.new_decision()
        self.after_batch: Callable[[], None] = lambda: None  # lets a live run report during a long input
        self._started = self._restored = False
        self.reset()

    @property
    def framer(self) -> Any:
        return self._extraction.framer

    def push(self, *frames: Frame, wanted: Callable[[Any], bool] | None = None) -> Iterator[Any]:
        """The `Verdicts` on each batch that the frames complete. Use them up before pushing again.

        Verdicts that are not `wanted` only build the stages' memory, and never reach the tracker.
        """
        for frame in frames:
            self.model.check_task(frame)
        if not self.framer.continues(frames[0]):
            if self._started and self.tracking:
                self.tracking.finish()
            for frame in frames:
                self._task.check(frame, self.model.expects, self.extractor)
            if not self._restored:
                self.extractor.reset()
                self.decision.reset()
        batches = self._extraction.batches(frames)
        self._started, self._restored = True, False
        return self._judged(batches, wanted)

    def check(self, frame: Frame) -> None:
        """Refuse a frame that the model cannot judge."""
        self.model.check_task(frame)
        self._task.check(frame, self.model.expects, self.extractor)

    def run(self, opened: Any) -> Iterator[Any]:
        """The `Verdicts` on a whole input."""
        self.model.check_task(opened)
        return self._task.run(self, opened)

    def classify(self, frames: Sequence[Frame]) -> Verdicts:
        """Judge frames that stand alone as one batch."""
        (verdicts,) = self.push(*frames)
        return verdicts

    def reset(self) -> None:
        """Forget the stream, so that the next frame starts a new one."""
        self._extraction = Extraction(self._task, self.extractor, self.model.expects)
        self._started = self._restored = False

    def snapshot(self) -> dict[str, Array]:
        """The stages' memory after the latest batch, in a form that `numpy.savez` takes."""
        memory = {role: np.array(meaning) for role, meaning in self.meanings().items()}
        for role, stage in self._stages().items():
            memory |= {f"{role}.{key}": value for key, value in stage.snapshot().items()}
        return memory

    def restore(self, snapshot: Mapping[str, Array]) -> list[str]:
        """Go on from a snapshot. The next frame starts where the batch that followed it did."""
        self.reset()
        self._restored = True
        for stage in self._stages().values():
            stage.reset()
        return self.adopt(snapshot)

    def adopt(self, snapshot: Mapping[str, Array]) -> list[str]:
        """Take over each stage's memory if it means the same to this model, and name the stages that did."""
        roles = [role for role, meaning in self.meanings().items() if str(snapshot.get(role)) == meaning]
        for role in roles:
            own = [key for key in snapshot if key.startswith(f"{role}.")]
            self._stages()[role].restore({key.partition(".")[2]: snapshot[key] for key in own})
        return roles

    def meanings(self) -> dict[str, str]:
        """All that each stage's memory depends on, apart from the samples."""
        model = self.model
        extractor = model.header["stages"]["extractor"] | {"version": self.extractor.version}
        options = self.decision.options() | model.input_options()
        return {
            "extractor": json.dumps([extractor, *map(model.expects.get, option_names(self._task, "recipe"))]),
            "decision": json.dumps([model.digest, options, self.decision.version]),
        }

    def _stages(self) -> dict[str, Stage]:
        return {"extractor": self.extractor, "decision": self.decision}

    def _judged(self, batches: Iterator[Any], wanted: Callable[[Any], bool] | None) -> Iterator[Verdicts]:
        for batch, features in batches:
            verdicts = self._task.verdicts(self.model, self.decision, batch, features)
            del batch, features  # or they would be held while the next are made
            self.after_batch()
            if wanted is None or wanted(verdicts):
                if self.tracking:
                    self.tracking.update(verdicts)
                yield verdicts
