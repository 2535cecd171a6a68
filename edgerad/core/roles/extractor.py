"""The extractor: frames to features."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from edgerad.core.data.arrays import Array
from edgerad.core.roles.stage import Stage

Frames = TypeVar("Frames")


@dataclass(kw_only=True)
class Extractor(Stage, Generic[Frames]):
    """Turns frames into features. Its type is that of its task's batches, as in `Extractor[Windows]`."""

    # A bundled model whose graph takes the place of one that was trained before `oldest_version`.
    successor: ClassVar[str | None] = None

    @classmethod
    def migrate(cls, old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
        """The header that such a model runs with, given its own and its successor's."""
        return new

    @property
    def feature_names(self) -> Sequence[str]:
        """A name for each feature, where they are few enough to be worth showing."""
        return ()

    @abstractmethod
    def extract(self, frames: Frames) -> Array:
        """Return float32 (..., feature). A row with a NaN gets no score."""
