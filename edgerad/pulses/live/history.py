"""The latest pulses of a stream, on which a new model builds its memory before it takes over."""

from collections import deque

from edgerad.pulses.data.pulses import Pulses

# Pulses are dropped past either limit.
HISTORY_BYTES = 16 * 2**20
HISTORY_S = 30.0


class History:
    def __init__(self) -> None:
        self._blocks: deque[Pulses] = deque()
        self._bytes = 0

    def add(self, block: Pulses, needed_from: int) -> None:
        """Keep `block`. Old ones go when there are too many, but no pulse from `needed_from` on."""
        self._blocks.append(block)
        self._bytes += block.nbytes
        stale = block.stop_pulse - HISTORY_S * block.radar.pulses_per_s
        while (oldest := self._blocks[0]) is not block and oldest.stop_pulse <= needed_from:
            if self._bytes <= HISTORY_BYTES and oldest.stop_pulse > stale:
                break
            self._bytes -= self._blocks.popleft().nbytes

    def __bool__(self) -> bool:
        return bool(self._blocks)

    def since(self, first_pulse: int) -> list[Pulses]:
        """The blocks from this pulse on. Any thread may ask."""
        blocks = [block for block in self._blocks.copy() if block.stop_pulse > first_pulse]
        if blocks:
            blocks[0] = blocks[0].between(first_pulse, blocks[0].stop_pulse)
        return blocks
