"""What the classifiers of the tasks `sar` and `scene` are given to learn from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from edgerad.core import Array, Examples, TrainingSet
from edgerad.images.data.chips import Chip
from edgerad.images.data.scenes import LabelledScene, Tile


@dataclass(frozen=True, kw_only=True)
class ChipSet(TrainingSet):
    """A classifier that alters chips first passes its own through `features_of_chips`."""

    chips: Sequence[Chip]
    chip_classes: Array
    features_of_chips: Callable[[Sequence[Chip]], Array]

    @cached_property
    def sequences(self) -> list[Examples]:
        if not len(self.chips):
            return [*self.examples]
        return [*self.examples, Examples(self.features_of_chips(self.chips), self.chip_classes, self.chips)]


@dataclass(frozen=True, kw_only=True)
class SceneSet(TrainingSet):
    """Labelled scenes, and the extractor's features of any tile."""

    features_of: Callable[[Tile], Any]
    scenes: Sequence[LabelledScene] = ()
