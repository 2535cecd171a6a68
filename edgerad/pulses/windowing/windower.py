"""Cuts a stream of pulses into windows, the same ones however the stream arrives."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from edgerad.core import Array, Framer
from edgerad.pulses.data.pulses import Pulses
from edgerad.pulses.data.windows import Fault, Windows
from edgerad.pulses.windowing.antenna import Antenna
from edgerad.pulses.windowing.faults import MOST_LOST_SHARE, fill_lost, sensor_faults, unusable_samples
from edgerad.pulses.windowing.masks import Masks
from edgerad.pulses.windowing.numbering import Numbering
from edgerad.pulses.windowing.rates import fitted_window
from edgerad.shared.radar import Radar

BATCH_SAMPLES = 2**20  # about the most in one batch of windows, which bounds memory


class Windower(Framer):
    """Windows start at the pulses whose numbers are multiples of `hop`.

    Windows in a gap of the stream come out with the fault LOST_PULSES.
    """

    def __init__(
        self, length: int, hop: int, prf_hz: float | None = None, masks: Masks | None = None
    ) -> None:
        self.masks = masks or Masks()
        self.length, self.hop = self._trained = length, hop
        self._prf_hz = prf_hz  # that the length and the hop were chosen for
        self._held: list[Pulses] = []
        self.next_window = 0  # the first pulse of the window that comes out next
        self.antenna, self.numbering = Antenna(), Numbering()
        self.seams: set[int] = set()  # a batch never holds windows from both sides of these pulses

    def window_for(self, radar: Radar) -> tuple[int, int]:
        """The length and the hop that a stream from this radar is cut by."""
        return fitted_window(*self._trained, self._prf_hz or radar.prf_hz, radar)

    def continues(self, frame: Pulses) -> bool:
        """Whether the block belongs to the stream so far."""
        return bool(self._held) and frame.following(self._held[-1]) is not None

    def cut(self, frames: Sequence[Pulses]) -> Iterator[Windows]:
        (block,) = frames
        self.antenna.check(block)
        self.numbering.check(block, self.length)
        return map(self.masks.applied, self.push(block))

    def held(self) -> list[Pulses]:
        """The pulses that wait for the next window to fill."""
        return [block.between(self.next_window, block.stop_pulse) for block in self._held]

    def push(self, block: Pulses) -> Iterator[Windows]:
        last = self._held[-1] if self._held else None
        if last and (steady := block.following(last)):
            block = steady
            for first in range(last.stop_pulse, block.first_pulse, self.length):
                shape = (min(self.length, block.first_pulse - first), block.cell_count)
                nothing = np.zeros((*shape, 2), block.iq.dtype)
                yield from self._take(Pulses(nothing, first, block.radar, np.ones(shape, bool)))
        else:
            self.length, self.hop = self.window_for(block.radar)
            self._held, self.next_window = [], -(-block.first_pulse // self.hop) * self.hop
        yield from self._take(block)

    def _take(self, block: Pulses) -> Iterator[Windows]:
        count = (block.stop_pulse - self.next_window - self.length) // self.hop + 1
        if count <= 0:
            self._held.append(_copy(block))
            return
        pulses = _joined([*self._held, block]).between(self.next_window, block.stop_pulse)
        self.next_window += count * self.hop
        self._held = [_copy(pulses.between(min(self.next_window, block.stop_pulse), block.stop_pulse))]
        for start, stop in self._batches(pulses, count):
            first = pulses.first_pulse + start * self.hop
            yield self._screened(pulses.between(first, first + (stop - start - 1) * self.hop + self.length))

    def _batches(self, pulses: Pulses, count: int) -> Iterator[tuple[int, int]]:
        """Runs of windows. One with a loss goes alone, to be filled from its own samples only."""
        edges = {*range(0, count, max(1, BATCH_SAMPLES // (self.length * pulses.cell_count))), count}
        seams = (-((pulses.first_pulse - seam) // self.hop) for seam in self.seams)
        edges.update(seam for seam in seams if 0 < seam < count)
        if pulses.lost is not None:
            lossy = np.flatnonzero(self._sliding(np.asarray(pulses.lost.any(1))).any(1))
            edges.update(lossy.tolist(), (lossy + 1).tolist())
        return pairwise(sorted(edges))

    def _screened(self, pulses: Pulses) -> Windows:
        iq, lost = np.ascontiguousarray(pulses.iq), pulses.lost
        shape = ((len(iq) - self.length) // self.hop + 1, pulses.cell_count)
        faults, lost_share = np.zeros(shape, np.uint8), np.zeros(shape, np.float32)
        if lost is not None and self._sliding(lost).any():  # then this window is alone
            lost_share[:] = lost.sum(0, np.uint16) / self.length
        too_lossy = lost_share > MOST_LOST_SHARE
        if not too_lossy.all():
            unusable = unusable_samples(iq)
            if unusable is not None:
                iq = np.where(unusable[..., None], 0, iq)
            if lost is not None and lost_share.any():
                iq = fill_lost(iq, lost & ~too_lossy)
            faults = sensor_faults(self._sliding(iq))
            if unusable is not None:
                arrived_unusable = unusable if lost is None else unusable & ~lost
                faults[self._sliding(arrived_unusable).any(1)] = Fault.NOT_FINITE
        faults[too_lossy] = Fault.LOST_PULSES
        return Windows(pulses.radar, pulses.first_pulse, self.length, self.hop, faults, lost_share, iq)

    def _sliding(self, span: Array) -> Array:
        """(pulse, ...) -> (window, pulse, ...). NumPy's own helpers cost a live stream more than its use."""
        span, count = np.ascontiguousarray(span), (len(span) - self.length) // self.hop + 1
        strides = span.strides[0] * self.hop, *span.strides
        return np.ndarray((count, self.length, *span.shape[1:]), span.dtype, span, strides=strides)


def _copy(block: Pulses) -> Pulses:
    """A source may fill its buffer again, so what is held over is copied."""
    lost = None if block.lost is None else block.lost.copy()
    return Pulses(block.iq.copy(), block.first_pulse, block.radar, lost)


def _joined(blocks: list[Pulses]) -> Pulses:
    blocks = [block for block in blocks if len(block.iq)]
    if len(blocks) == 1:
        return blocks[0]
    lost = None
    if any(block.lost is not None for block in blocks):
        lost = np.concatenate([np.zeros(b.iq.shape[:2], bool) if b.lost is None else b.lost for b in blocks])
    iq = np.concatenate([block.iq for block in blocks])
    return Pulses(iq, blocks[0].first_pulse, blocks[0].radar, lost)
