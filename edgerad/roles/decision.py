"""The decision: scores to verdicts."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from edgerad.data.arrays import Array
from edgerad.data.training import Examples
from edgerad.roles.stage import Stage

Where = TypeVar("Where")


@dataclass(kw_only=True)
class Decision(Stage, Generic[Where]):
    """Turns scores into verdicts. Subclass `Decision[WindowGrid]`, `[Sequence[Chip]]` or `[Tile]`."""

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
