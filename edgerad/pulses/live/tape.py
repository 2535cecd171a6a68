"""The latest pulses that a pipeline was given, with its memory from before them: the start of a clip."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from edgerad.core import Array, Pipeline
from edgerad.pulses.data.pulses import Pulses

TAPE_BYTES = 64 * 2**20  # the most that is kept in memory from before an alarm
_STRETCH_S = 1.0  # the time between snapshots of the memory


@dataclass
class _Stretch:
    memory: dict[str, Array]
    first_pulse: int
    held: list[Pulses]  # what the pipeline had been given already of its next window
    blocks: list[Pulses]
    size_bytes: int


class Tape:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._stretches: deque[_Stretch] = deque()

    def add(self, pipeline: Pipeline, block: Pulses) -> None:
        """Call this just before `pipeline` gets `block`."""
        stretches, windower, per_s = self._stretches, pipeline.framer, block.radar.pulses_per_s
        if not stretches or windower.next_window >= stretches[-1].first_pulse + _STRETCH_S * per_s:
            memory, held = pipeline.snapshot(), windower.held()
            first_pulse = windower.next_window if held else block.first_pulse
            stretches.append(_Stretch(memory, first_pulse, held, [], sum(a.nbytes for a in memory.values())))
        stretches[-1].blocks.append(block)
        stretches[-1].size_bytes += block.nbytes
        while len(stretches) > 1 and (
            stretches[1].first_pulse <= windower.next_window - self._seconds * per_s
            or sum(stretch.size_bytes for stretch in stretches) > TAPE_BYTES
        ):
            stretches.popleft()

    def __bool__(self) -> bool:
        return bool(self._stretches)

    def clear(self) -> None:
        self._stretches.clear()

    def play(self) -> tuple[dict[str, Array], list[Pulses]]:
        """The oldest memory, and the pulses that bring a pipeline from there to the present."""
        start = self._stretches[0]
        given = [*start.held, *(block for stretch in self._stretches for block in stretch.blocks)]
        blocks = [block.between(start.first_pulse, block.stop_pulse) for block in given]
        blocks = [block for block in blocks if len(block.iq)]
        if blocks[0].first_pulse > start.first_pulse:  # a capture cannot begin with a gap
            nothing = np.zeros_like(blocks[0].iq[:1])
            lost = np.ones(nothing.shape[:2], bool)
            blocks.insert(0, Pulses(nothing, start.first_pulse, blocks[0].radar, lost))
        return start.memory, blocks
