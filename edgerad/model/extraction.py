"""The one loop from frames to features, which inference, training and the self-check all drive."""

from collections.abc import Iterator
from typing import Any

from edgerad.data.arrays import Array
from edgerad.roles.extractor import Extractor
from edgerad.roles.task import Expects, Task


class Extraction:
    """An extractor, and the framer that feeds it."""

    def __init__(self, task: Task, extractor: Extractor[Any], expects: Expects) -> None:
        self.task, self.extractor = task, extractor
        self.framer = task.new_framer(expects)

    def push(self, *frames: Any, keep_memory: bool = False) -> Iterator[tuple[Any, Array | None]]:
        """Each batch that these frames complete, with its features."""
        if not (keep_memory or self.framer.continues(frames[0])):
            self.extractor.reset()
        return ((batch, self.task.features(self.extractor, batch)) for batch in self.framer.cut(frames))

    def features(self, *frames: Any) -> list[Array]:
        return [features for _, features in self.push(*frames) if features is not None]
