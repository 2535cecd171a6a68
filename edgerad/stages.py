"""The roles that a plugin can fill. A stage is a dataclass whose fields are its options."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

import numpy as np

from edgerad.examples import Examples, Fitted, TrainingSet
from edgerad.frames import Array, Chip, Task, WindowGrid, Windows
from edgerad.options import Configurable
from edgerad.records import Records, Verdicts

if TYPE_CHECKING:
    from edgerad.scorer import OnnxScorer

Frames = TypeVar("Frames", Windows, Sequence[Chip])
Where = TypeVar("Where", WindowGrid, Sequence[Chip])


@dataclass(kw_only=True)
class Stage(Configurable, ABC):
    """A named step of the pipeline. All that it remembers between calls is in `state`.

    A stage is causal, and its results do not depend on how the frames were batched.
    """

    name: ClassVar[str]
    tasks: ClassVar[tuple[Task, ...]]
    version: ClassVar[int] = 1  # raise it when results change, and older models are refused

    state: dict[str, Array] = field(default_factory=dict, init=False, repr=False, compare=False)

    def reset(self) -> None:
        self.state = {}

    def snapshot(self) -> dict[str, Array]:
        return {key: np.array(value) for key, value in self.state.items()}

    def restore(self, snapshot: Mapping[str, Array]) -> None:
        self.state = {key: np.array(value) for key, value in snapshot.items()}


@dataclass(kw_only=True)
class Extractor(Stage, Generic[Frames]):
    """Turns frames into features. Subclass `Extractor[Windows]` or `Extractor[Sequence[Chip]]`."""

    batch_samples: ClassVar[int] = 2**16  # the window samples of one call that still fit the cache
    prf_ratio: ClassVar[float] = 1.02  # how far a capture's PRF may be from the model's, either way

    @property
    def min_cells(self) -> int:
        return 1

    @property
    def feature_names(self) -> Sequence[str]:
        """A name for each feature, where they are few enough to be worth showing."""
        return ()

    @abstractmethod
    def extract(self, frames: Frames) -> Array:
        """Return float32 (window, cell, feature) or (chip, feature). A row with a NaN gets no score."""


@dataclass(kw_only=True)
class Classifier(Stage):
    """Learns a graph from features (row, feature) to scores (row, score).

    At sea one score, higher for a target, suits every decision; for SAR, one for each class does.
    """

    needs_extractor: ClassVar[str | None] = None  # set if only one extractor's features mean anything to it

    @abstractmethod
    def fit(self, data: TrainingSet) -> Fitted:
        """The offline half. Import training libraries in here, so that a board does not need them."""

    def load(self, graph: "OnnxScorer") -> Callable[[Array], Array]:
        """The board half. Unless this is overridden, a board does not need the plugin at all."""
        return graph


@dataclass(kw_only=True)
class Decision(Stage, Generic[Where]):
    """Turns scores into verdicts. Subclass `Decision[WindowGrid]` or `Decision[Sequence[Chip]]`."""

    classes: Sequence[str] = field(default=(), init=False, repr=False)
    calibration: dict[str, Any] = field(default_factory=dict, init=False, repr=False)

    def calibrate(self, held_out: Sequence[Examples]) -> dict[str, Any]:
        """Learn `calibration`, as JSON values, from sequences whose `values` are scores of unfitted data."""
        return {}

    @abstractmethod
    def decide(self, scores: Array, frames: Where) -> dict[str, Array]:
        """Return record columns from (window, cell, score) or (chip, score); unscored rows are NaN.

        At sea the columns are (window, cell) and include `score` and `detected`. For SAR they are
        (chip,) and include `label`, `best` and `confidence`.
        """


@dataclass(kw_only=True)
class Tracker(Stage):
    """Joins detections into targets."""

    @abstractmethod
    def update(self, verdicts: Verdicts) -> Records:
        """Return the track events that these windows cause."""

    def finish(self) -> Records:
        """The stream is over: return an end event for each open track. Numbers are not used again."""
        return Records("track", {})


@dataclass(kw_only=True)
class Sink(Configurable, ABC):
    """Somewhere that records go. `--sink NAME=VALUE` sets its first option, so let that say where."""

    name: ClassVar[str]

    def open(self) -> None:
        """Claim a file or a port, so that a mistake shows at the start. Never wait here for a peer."""

    def carries(self, kind: str) -> bool:
        """Whether `write` has any use for records of this kind: window, chip, track or status."""
        return True

    @abstractmethod
    def write(self, records: Records) -> None:
        """Deliver the records, passing over any kind not carried. After an OSError it is called again."""

    def close(self) -> None:
        """Flush, and release what the sink holds."""
