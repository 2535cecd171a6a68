"""The extractor: frames to features."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from edgerad.core.data.arrays import Array
from edgerad.core.errors import ModelError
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

    def checked_features(self, frames: Frames, leading: tuple[int, ...] | None = None) -> Array:
        """What `extract` gives, if it is real numbers and has these axes before the features' own."""
        features = np.asarray(self.extract(frames))
        if features.dtype.kind not in "biuf" or leading not in (None, features.shape[:-1]):
            shape = f" of shape ({', '.join(map(str, leading))}, features)" if leading else ""
            raise ModelError(
                f"the extractor {self.name} gives {features.dtype} of shape {features.shape}; "
                f"its `extract` must return float32{shape}"
            )
        return features
