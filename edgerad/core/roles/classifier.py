"""The classifier: features to scores."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

from edgerad.core.data.arrays import Array
from edgerad.core.data.training import Fitted
from edgerad.core.roles.stage import Stage

if TYPE_CHECKING:
    import torch

    from edgerad.core.model.scorer import OnnxScorer


@dataclass(frozen=True)
class Diagnostics:
    """What a classifier offers `eval` and its report, beyond the task's own measures."""

    # Named sets of options, to train with and compare.
    variants: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    variants_title: str = "Variants"
    groups: Sequence[Sequence[str]] = ()  # the names of features that are measured and drawn together
    output: str | None = None  # a graph output, (row, value), that is measured and drawn as features are
    output_title: str = "Features"


@dataclass(kw_only=True)
class Classifier(Stage):
    """Learns a graph from features (row, feature) to scores (row, score).

    A graph gives one score, higher for a target, or one for each class: see `TrainingSet.one_score`.
    """

    needs_extractor: ClassVar[str | None] = None  # set if only one extractor's features mean anything to it
    learns: ClassVar[bool] = True  # False if its graph was trained elsewhere, perhaps on other features
    can_start_from_model: ClassVar[bool] = False  # True if `fit` goes on from `TrainingSet.start`

    @abstractmethod
    def fit(self, data: Any) -> "Fitted | torch.nn.Module":
        """The offline half, given the task's `TrainingSet`. Import training libraries only in here."""

    def load(self, graph: "OnnxScorer") -> Callable[[Array], Array]:
        """The board half. Unless this is overridden, a board does not need the plugin at all."""
        return graph

    def diagnostics(self) -> Diagnostics:
        return Diagnostics()
