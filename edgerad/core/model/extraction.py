"""The one loop from frames to features, which inference, training and the self-check all drive."""

from collections.abc import Iterator, Sequence
from typing import Any

from edgerad.core.data.arrays import Array
from edgerad.core.roles.extractor import Extractor
from edgerad.core.roles.task import Expects, Task


class Extraction:
    """An extractor, and the framer that feeds it."""

    def __init__(self, task: Task, extractor: Extractor[Any], expects: Expects) -> None:
        self.task, self.extractor = task, extractor
        self.framer = task.new_framer(expects)

    def push(self, *frames: Any) -> Iterator[tuple[Any, Array | None]]:
        """Each batch that these frames complete, with its features."""
        if not self.framer.continues(frames[0]):
            self.extractor.reset()
        return self.batches(frames)

    def batches(self, frames: Sequence[Any]) -> Iterator[tuple[Any, Array | None]]:
        """As `push`, for a caller that sees to the extractor's memory itself."""
        return ((batch, self.task.features(self.extractor, batch)) for batch in self.framer.cut(frames))

    def features(self, *frames: Any) -> list[Array]:
        return [features for _, features in self.push(*frames) if features is not None]
