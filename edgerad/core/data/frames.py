"""What every kind of frame has in common."""

from dataclasses import dataclass

import numpy as np


class Frame:
    """What a live source gives and a pipeline takes. Subclass it as a dataclass that holds arrays."""

    utc_s: float | None = None  # when it was taken, where a live source knows and its records do not say

    @property
    def nbytes(self) -> int:
        """The memory that it holds, which bounds a queue."""
        return sum(value.nbytes for value in vars(self).values() if isinstance(value, np.ndarray))

    def counts(self) -> dict[str, int]:
        """What it adds to the counters of a status record."""
        return {}

    def gauges(self) -> dict[str, int]:
        """What it tells a status record of the stream."""
        return {}


@dataclass(frozen=True)
class Refusal(Frame):
    """What a source gives in place of frames that it cannot make. The runtime reports it as a fault."""

    cause: str
