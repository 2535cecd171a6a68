"""The extractor: frames to features."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, TypeVar

from edgerad.data.arrays import Array
from edgerad.roles.stage import Stage

Frames = TypeVar("Frames")


@dataclass(kw_only=True)
class Extractor(Stage, Generic[Frames]):
    """Turns frames into features. Subclass `Extractor[Windows]`, `[Sequence[Chip]]` or `[Tile]`."""

    batch_samples: ClassVar[int] = 2**16  # the window samples of one call that still fit the cache
    # How far a capture's PRF may be from the model's, either way. Infinity also takes bursts of any length.
    prf_ratio: ClassVar[float] = 1.02

    @property
    def min_cells(self) -> int:
        return 1

    @property
    def finest_spacing_m(self) -> float:
        """Chips with finer pixels are resampled to this, for training and after."""
        return 0

    @property
    def feature_names(self) -> Sequence[str]:
        """A name for each feature, where they are few enough to be worth showing."""
        return ()

    @abstractmethod
    def extract(self, frames: Frames) -> Array:
        """Return float32 (window, cell, feature) or (chip, feature). A row with a NaN gets no score."""
