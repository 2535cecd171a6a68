"""The task: a kind of frame, and all that the runtime must know of it."""

import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from edgerad.core.data.arrays import Array
from edgerad.core.data.frames import Frame
from edgerad.core.data.records import Records
from edgerad.core.data.verdicts import Verdicts
from edgerad.core.errors import EdgeradError, UsageError
from edgerad.core.roles.decision import Decision
from edgerad.core.roles.extractor import Extractor
from edgerad.core.support.options import Configurable

if TYPE_CHECKING:
    from edgerad.core.model.loading import Model
    from edgerad.core.pipeline.inference import Inference
    from edgerad.core.pipeline.pipeline import Pipeline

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
    takes: ClassVar[str]  # its inputs in words, such as "recordings of tones"
    types: ClassVar[tuple[type, ...]]  # of its frames, and of what `open` returns
    kind: ClassVar[str]  # of its records
    scores_rows: ClassVar[bool] = True  # its features are rows that are scored one by one, and not a picture
    # A dataclass of options for each purpose, such as "read". docs/reference/tasks.md lists these keys.
    options: ClassVar[Mapping[str, type[Any]]] = {}
    # What only some commands need, as "module:name", imported on first use. That page lists them too.
    parts: ClassVar[Mapping[str, str]] = {}

    def part(self, key: str, default: Any = None) -> Any:
        """One of `parts`, imported. A command that needs a missing one is refused, or gets `default`."""
        if key not in self.parts and default is None:
            raise UsageError(
                f"this command does not serve {self.takes}, as the task {self.name} has no {key}"
            )
        return pkgutil.resolve_name(self.parts[key]) if key in self.parts else default

    def kinds(self) -> list[str]:
        """The kinds of record that its verdicts may have."""
        return [self.kind]

    @abstractmethod
    def self_check_frame(self, values: Array, expects: Expects) -> Frame:
        """The frame that holds the values which a model file carries for its self-check."""

    def find(self, path: Path, options: Any) -> Sequence[Any]:
        """The files that a user's path stands for. `options` are the task's for "read"."""
        return sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]

    @abstractmethod
    def open(self, path: Path, options: Any) -> Any:
        """A file as a frame, or as whatever `run` takes."""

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
        return np.ascontiguousarray(extractor.checked_features(batch), np.float32)

    def verdicts(self, model: "Model", decision: Decision[Any], batch: Any, features: Any) -> Verdicts:
        """Score a batch, and decide on it."""
        return Verdicts(model.id, decision.decide(model.score(features), batch), features, kind=self.kind)


def new_options(task: Task, purpose: str, values: Mapping[str, Any] | None = None) -> Any:
    """The task's options for a purpose, or None if it has none."""
    return task.options[purpose](**values or {}) if purpose in task.options else None


def option_names(task: Task, purpose: str) -> list[str]:
    return [declared.name for declared in fields(task.options[purpose])] if purpose in task.options else []


@dataclass(kw_only=True)
class RecipeOptions(Configurable):
    """The base of a task's options for "recipe": keys at the top of a recipe, which a model then expects."""

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """These options, with what flags and `--set` change."""
        return self.from_options({**self.options(), **changes})
