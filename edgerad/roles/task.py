"""The task: a kind of frame, and all that the runtime must know of it."""

import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from edgerad.data.arrays import Array
from edgerad.data.frames import Frame
from edgerad.data.records import Records
from edgerad.data.verdicts import Verdicts
from edgerad.errors import EdgeradError, UsageError
from edgerad.roles.decision import Decision
from edgerad.roles.extractor import Extractor
from edgerad.roles.reader import ReadOptions

if TYPE_CHECKING:
    from edgerad.live.view.feed import Feed
    from edgerad.model.loading import Model
    from edgerad.offline.task import OfflineTask
    from edgerad.pipeline.inference import Inference
    from edgerad.pipeline.pipeline import Pipeline

Expects = Mapping[str, Any]  # what a model expects of its input, as its file states it


class Framer:
    """Cuts frames into the batches that an extractor takes. This one is for frames that stand alone."""

    def continues(self, frame: Any) -> bool:
        """Whether the frame goes on with the stream so far. If not, the stages start afresh."""
        return False

    def cut(self, frames: Sequence[Any]) -> Iterator[Any]:
        yield frames


class Task(ABC):
    """The defaults suit frames that stand alone, one to a file, with one record for each."""

    name: ClassVar[str]
    takes: ClassVar[str]  # its inputs in words, such as "SAR chips"
    content: ClassVar[str] = ""  # what one of its files is, in words, where `takes` would not do
    types: ClassVar[tuple[type, ...]]  # of its frames, and of what `open` returns
    kind: ClassVar[str]  # of its records
    has_tracks: ClassVar[bool] = False
    finds_targets: ClassVar[bool] = False  # in scenes, so that --picture and --land mean something
    scores_rows: ClassVar[bool] = True  # its features are rows that are scored one by one, and not a picture
    # Options that are set beside the decision's, but reach `check` and `new_framer`, in `expects`.
    input_options: ClassVar[tuple[str, ...]] = ()
    explains: ClassVar[bool] = False  # whether its `infer` heeds `Inference.explain`
    # What only some commands need, as "module:name", imported on first use. docs/tasks.md lists the keys.
    parts: ClassVar[Mapping[str, str]] = {}

    def part(self, key: str) -> Any:
        if key not in self.parts:
            raise UsageError(
                f"this command does not serve {self.takes}, as the task {self.name} has no {key}"
            )
        return pkgutil.resolve_name(self.parts[key])

    def offline(self) -> "OfflineTask":
        """The half that trains and measures."""
        return self.part("offline")()

    @abstractmethod
    def self_check_frame(self, values: Array, expects: Expects) -> Frame:
        """The frame that holds the values which a model file carries for its self-check."""

    def find(self, path: Path, options: ReadOptions) -> list[Path]:
        """The files that a user's path stands for."""
        return sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]

    @abstractmethod
    def open(self, path: Path, options: ReadOptions) -> Any:
        """A file as a frame, or as whatever `run` takes."""

    def open_for(self, expects: Expects, path: Path, options: ReadOptions) -> Any:
        """As `open`, for a file in a watched folder, where what it is may depend on the model."""
        return self.open(path, options)

    def run(self, pipeline: "Pipeline", opened: Any) -> Iterator[Verdicts]:
        """Judge one whole input."""
        return pipeline.push(opened)

    def infer(self, inference: "Inference", items: Sequence[Any]) -> Iterator[Records | EdgeradError]:
        """The records of many inputs in order, with a bad one's error in its place."""
        return inference.one_by_one(items, self.run)

    def check(self, frame: Any, expects: Expects, extractor: Extractor[Any]) -> None:  # noqa: B027
        """Raise InputError for a frame whose features would not mean what they meant in training."""

    def new_framer(self, expects: Expects) -> Framer:
        return Framer()

    def features(self, extractor: Extractor[Any], batch: Any) -> Array | None:
        """The features of one of the framer's batches, or None where there is nothing to extract."""
        return np.ascontiguousarray(extractor.extract(batch), np.float32)

    def verdicts(self, model: "Model", decision: Decision[Any], batch: Any, features: Any) -> Verdicts:
        """Score a batch, and decide on it."""
        return Verdicts(model.id, decision.decide(model.score(features), batch), features, kind=self.kind)

    def coverage(self, verdicts: Any) -> dict[str, int]:
        """For health: how many were scored, under "", and how many were not, under each cause and remedy."""
        return {"": 1}

    def show(self, feed: "Feed", frame: Any, batches: Sequence[Any]) -> None:  # noqa: B027
        """Put a frame and its verdicts into the live view."""
