"""The classifier: features to scores."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from edgerad.data.arrays import Array
from edgerad.data.training import Fitted, TrainingSet
from edgerad.roles.stage import Stage

if TYPE_CHECKING:
    from edgerad.model.scorer import OnnxScorer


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
