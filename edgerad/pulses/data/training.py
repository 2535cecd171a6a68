"""What a classifier of the task `sea` is given to learn from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from edgerad.core import Examples, TrainingSet
from edgerad.pulses.data.capture import Capture


@dataclass(frozen=True, kw_only=True)
class CaptureSet(TrainingSet):
    """A classifier that adds targets or noise passes its own captures through `features_of_capture`."""

    captures: Sequence[Capture]
    features_of_capture: Callable[[Capture], list[Examples]]  # one for each stream

    @cached_property
    def sequences(self) -> list[Examples]:
        return [*self.examples, *self.workers.chain(self.features_of_capture, self.captures)]

    @property
    def name(self) -> str | None:
        return self.captures[0].name if self.captures else None
