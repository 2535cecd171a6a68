"""What the steps of the pipeline share. A stage is a dataclass whose fields are its options."""

from abc import ABC
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from edgerad.core.data.arrays import Array
from edgerad.core.support.options import Configurable


@dataclass(kw_only=True)
class Stage(Configurable, ABC):
    """A named step of the pipeline. All that it remembers between calls is in `state`.

    A stage is causal, and its results do not depend on how the frames were batched.
    """

    name: ClassVar[str]
    tasks: ClassVar[tuple[str, ...]]  # the names of the tasks that it serves
    version: ClassVar[int] = 1  # raise it when results change, and older models are refused
    oldest_version: ClassVar[int | None] = None  # set it if models from that version on still work

    state: dict[str, Array] = field(default_factory=dict, init=False, repr=False, compare=False)

    def reset(self) -> None:
        self.state = {}

    def snapshot(self) -> dict[str, Array]:
        return {key: np.array(value) for key, value in self.state.items()}

    def restore(self, snapshot: Mapping[str, Array]) -> None:
        self.state = {key: np.array(value) for key, value in snapshot.items()}
