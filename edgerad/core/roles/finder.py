"""The finder: what lets a model of small frames judge an input that holds many."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar

from edgerad.core.data.verdicts import Verdicts

if TYPE_CHECKING:
    from edgerad.core.pipeline.pipeline import Pipeline


class Finder(ABC):
    """It is no part of a model, so it serves every model of its tasks. The last that is offered is used."""

    name: ClassVar[str]
    tasks: ClassVar[tuple[str, ...]]

    @abstractmethod
    def find(self, pipeline: "Pipeline", opened: Any) -> Verdicts:
        """Cut frames out of a large input, have the pipeline `classify` them, and say where each lies."""
