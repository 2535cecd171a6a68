"""The source: a live input, chosen by the scheme of `--source`."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from edgerad.core.data.frames import Frame
from edgerad.core.support.addresses import LOOPBACK
from edgerad.core.support.options import Configurable, option

DEFAULT_PORT = 4991
DEFAULT_SOURCE = f"udp://{LOOPBACK}:{DEFAULT_PORT}"


@dataclass(frozen=True, eq=False)
class InputFile(Frame):
    """A file in a frame's place. The model's task opens it when its turn comes."""

    path: Path
    options: Any  # the task's, for "read"
    done: Callable[[bool], None] = lambda is_delivered: None  # told whether the sinks got its records


@dataclass(kw_only=True)
class Source(Configurable, ABC):
    """The runtime calls `read` in a thread of its own, and queues the frames."""

    name: ClassVar[str]  # the scheme, as in --source NAME://...
    needs_radar: ClassVar[bool] = False  # it gives only `Samples`, which the radar's preprocessor compresses
    can_wait: ClassVar[bool] = False  # its sender waits for it, so nothing is shed when detection is behind
    is_steady: ClassVar[bool] = True  # frames keep coming, so that silence is a fault

    address: str = option("", "All that follows --source")
    radar: Any = field(default=None, init=False)  # the preprocessor that --radar describes, set before `open`
    counts: Counter[str] = field(default_factory=Counter, init=False)  # these appear in status records
    loss_advice: str = field(default="check the link", init=False)  # shown when the link loses packets
    ended: bool = field(default=False, init=False)  # set it when no frame will ever come again

    def open(self) -> None:
        """Claim a port or a device, and correct `address` to what was claimed. Never wait for a peer."""

    @abstractmethod
    def read(self) -> Iterable[Frame]:
        """The frames that have arrived, which must own their arrays. Wait for them 0.2 s at most."""

    def close(self) -> Iterable[Frame]:
        """Release what the source holds, and return any frames that were still in it."""
        return ()
