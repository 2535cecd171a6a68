"""The decision: scores to verdicts."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from edgerad.core.data.arrays import Array
from edgerad.core.data.training import Examples
from edgerad.core.roles.stage import Stage

Where = TypeVar("Where")


@dataclass(kw_only=True)
class Decision(Stage, Generic[Where]):
    """Turns scores into verdicts. Its type says where they lie, as in `Decision[WindowGrid]`."""

    classes: Sequence[str] = field(default=(), init=False, repr=False)
    calibration: dict[str, Any] = field(default_factory=dict, init=False, repr=False)

    def calibrate(self, held_out: Sequence[Examples]) -> dict[str, Any]:
        """Learn `calibration`, as JSON values, from sequences whose `values` are scores of unfitted data."""
        return {}

    @abstractmethod
    def decide(self, scores: Array, frames: Where) -> dict[str, Array]:
        """Return the record columns that the task asks for, from (..., score). Unscored rows are NaN."""
