"""What a classifier is given to learn from, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from edgerad.core.data.arrays import Array
from edgerad.core.support.workers import Workers

if TYPE_CHECKING:
    import onnx

    from edgerad.core.model.loading import Model

Kind = TypeVar("Kind", bound="TrainingSet")


@dataclass(frozen=True)
class Examples:
    """Features or scores with their truth: the frames of one stream in order, or frames that stand alone."""

    values: Array  # (..., value); NaN where a frame has a fault
    truth: Array  # (...) indices of classes; negative for a frame of no class
    grid: Any = None  # where they lie, for a decision that is told so

    def rows(self, most: int | None = None) -> tuple[Array, Array]:
        """(row, value) and (row,) of the examples that are sound and belong to a class, thinned to `most`."""
        usable = np.flatnonzero((self.truth >= 0) & np.isfinite(self.values).all(-1))
        if most is not None and len(usable) > most:
            usable = usable[np.linspace(0, len(usable) - 1, most).astype(int)]
        return self.values.reshape(self.truth.size, -1)[usable], self.truth.take(usable)


@dataclass(frozen=True)
class TrainingSet:
    """The data to fit. Most classifiers need only `rows()`.

    A task's subclass holds the frames themselves too, for one that alters them first.
    """

    task: str
    classes: Sequence[str]
    seed: int
    feature_names: Sequence[str]
    one_score: bool = False  # a graph gives one score, higher for a target, and not one for each class
    workers: Workers = field(default_factory=Workers)
    is_fold: bool = False  # this fit only serves calibration, so its notes are not kept
    bad_inputs: int = 0  # how many inputs were reported as bad and left out
    expects: Mapping[str, Any] = field(default_factory=dict)  # for the model file, if gathering settles it
    examples: Sequence[Examples] = ()  # features that the task has extracted already
    start: "Model | None" = None  # the recipe's model to go on from, which may be of any kind

    @cached_property
    def sequences(self) -> list[Examples]:
        return [*self.examples]

    @property
    def name(self) -> str | None:
        """What an error in fitting is said to be about, if not the recipe."""
        return None

    def as_kind(self, kind: type[Kind], **more: Any) -> Kind:
        """The same set as a task's subclass, with that one's fields."""
        return kind(**{own.name: getattr(self, own.name) for own in fields(TrainingSet)} | more)

    def rows(self) -> tuple[Array, Array]:
        """All usable features (row, feature) and their classes (row,), in order."""
        features, truth = zip(*(sequence.rows() for sequence in self.sequences), strict=True)
        return np.concatenate(features), np.concatenate(truth)


@dataclass(frozen=True)
class Fitted:
    """A fitted classifier. The graph is checked against `predict` before a model is saved."""

    graph: "onnx.ModelProto"  # one float32 input (row, feature); the first output is (row, score)
    predict: Callable[[Array], Array]  # the same scores, from the estimator itself
    notes: dict[str, Any] = field(default_factory=dict)  # JSON values for `inspect` and `eval` to show
    tolerance: float = 1e-3  # of the graph against `predict`, as a share of the scores' spread
    held_out: Sequence[Examples] = ()  # out-of-sample scores, where they are known without fitting again
    held_out_before: Sequence[Examples] = ()  # the same, by the model that it started from
