"""The contract for a file format."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from edgerad.capture import Capture
from edgerad.frames import Chip, Task


@dataclass(frozen=True)
class ReadOptions:
    """What a user says about files that do not say it themselves."""

    prf_hz: float | None = None


@dataclass(frozen=True)
class Reader:
    """Opens one format: as a `Capture` when its task is "sea", and as a `Chip` when it is "sar"."""

    name: str
    task: Task
    description: str
    claims: Callable[[Path], bool]  # a quick guess, from the name or the first bytes
    read: Callable[[Path, ReadOptions], Capture | Chip]
