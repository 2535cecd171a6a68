"""The base of a preprocessor: what turns a radar's raw samples into frames, ahead of any model."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Protocol

from edgerad.core.data.frames import Frame
from edgerad.core.support.options import Configurable


class RawStream(Protocol):
    """One live stream of raw samples."""

    counts: Counter[str]  # these appear in status records

    def compressed(self, frames: Iterable[Frame]) -> Iterable[Frame]:
        """The frames that these raw ones complete."""


@dataclass(kw_only=True)
class FrontEnd(Configurable, ABC):
    """A radar's description: the keys of its TOML file are the options, and `waveform` is the `name`."""

    name: ClassVar[str]

    @classmethod
    def read_vendor_file(cls, path: Path) -> dict[str, Any] | None:
        """The options that a vendor's own file gives, or None if it is not this preprocessor's kind."""
        return None

    def check(self) -> None:
        """Refuse a description whose options are each sound, but cannot be served together."""

    @abstractmethod
    def new_stream(self, source: str) -> RawStream: ...
