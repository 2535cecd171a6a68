"""The source `-`."""

import os
import select
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from edgerad.core import Source, UsageError
from edgerad.pulses.data.samples import Samples, SampleStream

_INPUT = 0
_BLOCK_BYTES = 2**20
_POLL_S = 0.2


@dataclass(kw_only=True)
class StandardInput(Source):
    """Raw samples on standard input, until it ends."""

    name = "-"
    needs_radar = can_wait = True

    def open(self) -> None:
        if os.isatty(_INPUT):
            raise UsageError("--source - reads samples, but standard input is a terminal; pipe them in")
        self._stream, self._offset = SampleStream(), 0

    def read(self) -> Iterator[Samples]:
        block, wait_s = bytearray(), _POLL_S
        while len(block) < _BLOCK_BYTES and not self.ended and select.select([_INPUT], [], [], wait_s)[0]:
            block += (part := os.read(_INPUT, _BLOCK_BYTES))
            self.ended, wait_s = not part, 0
        if block:
            self.counts["packets"] += 1
            self._offset += len(block)
            yield Samples(np.frombuffer(block, np.uint8), self._offset - len(block), self._stream)
