"""What a classifier is given to learn from, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from edgerad.data.arrays import Array
from edgerad.data.capture import Capture
from edgerad.data.chips import Chip
from edgerad.data.scenes import LabelledScene, Tile
from edgerad.data.windows import WindowGrid
from edgerad.errors import UsageError
from edgerad.support.workers import Workers

if TYPE_CHECKING:
    import onnx


@dataclass(frozen=True)
class Examples:
    """Features or scores with their truth: the windows of one stretch of a capture in order, or chips."""

    values: Array  # (window, cell, value) or (chip, value); NaN where a window has a fault
    truth: Array  # (window, cell) of CLUTTER, TARGET or NEITHER; or (chip,) indices of classes
    grid: WindowGrid | None = None

    def rows(self, most: int | None = None) -> tuple[Array, Array]:
        """(row, value) and (row,) of the examples that are sound and belong to a class, thinned to `most`."""
        usable = np.flatnonzero((self.truth >= 0) & np.isfinite(self.values).all(-1))
        if most is not None and len(usable) > most:
            usable = usable[np.linspace(0, len(usable) - 1, most).astype(int)]
        return self.values.reshape(self.truth.size, -1)[usable], self.truth.take(usable)


def _not_offered(frames: object) -> NoReturn:
    raise UsageError("this classifier needs the data of another task; choose another")


@dataclass(frozen=True)
class TrainingSet:
    """The data to fit. Most classifiers need only `rows()`.

    One that alters the data first, by adding targets or noise, passes its own captures or chips
    through `features_of_capture` or `features_of_chips`.
    """

    task: str
    classes: Sequence[str]  # ("clutter", "target") at sea
    seed: int
    feature_names: Sequence[str]
    one_score: bool = False  # a graph gives one score, higher for a target, and not one for each class
    workers: Workers = field(default_factory=Workers)
    is_fold: bool = False  # this fit only serves calibration, so its notes are not kept
    captures: Sequence[Capture] = ()
    features_of_capture: Callable[[Capture], list[Examples]] = _not_offered  # one for each stream
    chips: Sequence[Chip] = ()
    features_of_chips: Callable[[Sequence[Chip]], Array] = _not_offered
    chip_classes: Array = field(default_factory=lambda: np.empty(0, int))
    scenes: Sequence[LabelledScene] = ()
    features_of: Callable[[Tile], Any] = _not_offered
    bad_inputs: int = 0  # how many inputs were reported as bad and left out
    expects: Mapping[str, Any] = field(default_factory=dict)  # for the model file, if gathering settles it
    examples: Sequence[Examples] = ()  # features that the task has extracted already

    @cached_property
    def sequences(self) -> list[Examples]:
        has_chips = len(self.chip_classes) > 0
        of_chips = [Examples(self.features_of_chips(self.chips), self.chip_classes)] if has_chips else []
        of_captures = self.workers.chain(self.features_of_capture, self.captures) if self.captures else []
        return [*self.examples, *of_chips, *of_captures]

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
