"""The rule: records to records, between the tracker and the sinks."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, ClassVar

from edgerad.core.data.records import Records
from edgerad.core.support.options import Configurable


@dataclass(kw_only=True)
class Rule(Configurable, ABC):
    """Drops records, adds columns to them, or gives records of a new kind. One thread calls it."""

    name: ClassVar[str]
    tasks: ClassVar[tuple[str, ...]]  # the names of the tasks that it serves
    gives: ClassVar[tuple[str, ...]] = ()  # the kinds of record that it adds
    # Kinds that it only drops by their place. It gets them as soon as they are made, wherever it stands.
    filters: ClassVar[tuple[str, ...]] = ()
    files: ClassVar[tuple[str, ...]] = ("path",)  # its options that are paths, relative to their TOML file

    is_live: bool = field(default=False, init=False)  # set before `open`: it serves `run`, and not `infer`
    # Call it every second or so of long work on one file, so that a live run can report and can stop.
    meanwhile: Callable[[], None] = field(default_factory=lambda: lambda: None, init=False, repr=False)

    @abstractmethod
    def takes(self, kind: str) -> bool:
        """Whether `apply` gets records of this kind: track, a task's own, or an earlier rule's."""

    def open(self) -> None:
        """Read a file or claim a port, so that a mistake shows at the start. Never wait here for a peer."""

    @abstractmethod
    def apply(self, records: Records, verdicts: Any) -> Iterable[Records]:
        """What takes the place of `records`. Change nothing in them, and give back those that stay.

        `verdicts` are those that they came from or, for track events, the latest that the tracker saw.
        A task's own records come even where there are none, so that a rule learns of every batch.
        """

    @property
    def is_waiting(self) -> bool:
        """While true, `apply` also gets the tracker's empty batches, with no columns, to tell the time by."""
        return False

    def finish(self) -> Iterable[Records]:
        """The input or the stream has ended, and so have its tracks. It may be called again with no news."""
        return ()

    @property
    def fault(self) -> str | None:
        """What keeps it from doing its work, with the remedy. Health asks for it from any thread."""
        return None

    def close(self) -> None:
        """Release what it holds."""
