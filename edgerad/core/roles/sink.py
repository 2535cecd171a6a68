"""The sink: somewhere that records go."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from edgerad.core.data.records import Records
from edgerad.core.support.options import Configurable, option


@dataclass(kw_only=True)
class Sink(Configurable, ABC):
    """Somewhere that records go. `--sink NAME=VALUE` sets its first option, so let that say where."""

    name: ClassVar[str]

    unit: str | None = field(default=None, init=False)  # the name that `run` was given, set before `open`

    def open(self) -> None:
        """Claim a file or a port, so that a mistake shows at the start. Never wait here for a peer."""

    def carries(self, kind: str) -> bool:
        """Whether `write` has any use for records of this kind: track, status or a task's own."""
        return True

    @property
    def destination(self) -> str | None:
        """Where alarms go, for a sink whose `write` raises unless they arrived. They then wait on disk."""
        return None

    @abstractmethod
    def write(self, records: Records) -> None:
        """Deliver the records, passing over any kind not carried. After an OSError it is called again."""

    def write_whole(self, batches: Sequence[Records]) -> None:
        """Deliver all the records of one file of a watched folder. After a kill they may come again."""
        for records in filter(len, batches):
            self.write(records)

    def close(self) -> None:
        """Flush, and release what the sink holds."""


@dataclass(kw_only=True)
class FileSink(Sink):
    """A sink that writes to a file or to standard output. Unless told, `run` gives it no status records."""

    path: str = option("-", "The file to add to, or - for standard output")
