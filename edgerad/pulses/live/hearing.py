"""Notices that the echoes have vanished and left only noise, as when a transmitter or a cable fails.

Noise is unrelated from pulse to pulse, and an echo is not. That holds at any gain and needs no model.
"""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from edgerad.core import Array
from edgerad.pulses.data.pulses import Pulses

DEAF = "the echoes have vanished and only noise is left; check the transmitter, the antenna and its cable"
LOOK_PULSES, LOOK_CELLS, LOOK_S = 128, 512, 1.0  # a look takes this much, at most this often
DEAF_LOOKS, HEARING_LOOKS = 5, 2  # looks in a row that make the radar deaf, and that end it
_MEMORY_LOOKS = 30
_ECHO = 16.0  # noise gives a cell this `relation` once in ten million looks
_STANDING_OUT = 50.0  # of land's steady power over the lowest quarter of the cells'; noise is as unlikely
_WIDE_SHARE, _WIDE_CELLS = 0.25, 32  # echoes in this share of the cells, or this many, are no lone boat
_UNFADED = 0.7  # a sea that had this share of its usual relation just before it vanished did not calm
_LASTING = 0.8  # land is fixed in this share of the looks


class Look(NamedTuple):
    relation: Array  # (cell,): pulses times the squared correlation of one with the next; 1 for noise
    fixed: Array  # (cell,): whether an echo keeps its phase

    @classmethod
    def at(cls, iq: Array) -> "Look":
        """From float32 (pulse, cell, I/Q), which is changed."""
        samples = iq.view(np.complex64)[..., 0]
        means = samples.mean(0)
        samples -= means
        power = np.square(iq).sum(0).sum(1)
        relation = len(iq) * np.square(abs((samples[1:] * samples[:-1].conj()).sum(0)) / power)
        steady = np.square(abs(means - (_rank(means.real, 0.5) + 1j * _rank(means.imag, 0.5))))
        fixed = (steady > _STANDING_OUT * _rank(steady, 0.25)) & (steady > power / len(iq))
        return cls(np.nan_to_num(relation), fixed)

    @property
    def is_noise(self) -> bool:
        faint = self.relation.mean() < 1 + 4 / math.sqrt(len(self.relation))
        return bool(faint and self.relation.max() < _ECHO and not self.fixed.any())


class Hearing:
    """The radar is deaf when only noise is left where there was land, or a sea that did not fade first."""

    def __init__(self) -> None:
        self.fault: str | None = None
        self._view: tuple[object, ...] = ()
        self._parts: list[Array] = []
        self._next_pulse = self._stop_pulse = 0
        self._heard: deque[Look] = deque(maxlen=_MEMORY_LOOKS)
        self._noise_looks = self._echo_looks = 0

    def add(self, block: Pulses) -> None:
        if self._stop_pulse <= block.first_pulse and block.stop_pulse <= self._next_pulse:
            self._stop_pulse = block.stop_pulse
            return
        radar = block.radar
        if (view := (block.cell_count, radar.range_start_m, radar.range_step_m)) != self._view:
            self.fault, self._view, self._parts = None, view, []
            self._heard.clear()
        self._stop_pulse, cells = block.stop_pulse, slice(None, None, -(-block.cell_count // LOOK_CELLS))
        whole = block.iq if block.lost is None else block.iq[~block.lost.any(1)]
        self._parts.append(whole[-LOOK_PULSES:, cells].astype(np.float32, order="C"))
        self._next_pulse = 0
        if sum(map(len, self._parts)) >= LOOK_PULSES:
            with np.errstate(all="ignore"):
                self._heed(Look.at(np.concatenate(self._parts)[:LOOK_PULSES]))
            self._parts = []
            self._next_pulse = block.stop_pulse + round(LOOK_S * radar.pulses_per_s) - LOOK_PULSES

    def _heed(self, look: Look) -> None:
        if not look.relation.any():  # a dead receiver, which has a fault of its own
            return
        if look.is_noise:
            self._noise_looks, self._echo_looks = self._noise_looks + 1, 0
            if self._noise_looks == DEAF_LOOKS:
                self.fault = DEAF if self._has_vanished() else self.fault
                self._heard.clear()
            return
        self._echo_looks += 1
        self._heard.append(look)
        if self._echo_looks >= HEARING_LOOKS:
            self._noise_looks = 0
            if any(map(np.any, (look.fixed, look.relation > _ECHO))):
                self.fault = None

    def _has_vanished(self) -> bool:
        if len(self._heard) <= HEARING_LOOKS:
            return False
        relation, fixed = map(np.array, zip(*self._heard, strict=True))
        last = relation[-2:][relation[-2:].mean(1).argmax()]  # the very last may be half noise
        is_wide = (last > _ECHO).sum() >= min(_WIDE_SHARE * len(last), _WIDE_CELLS)
        was_sudden = last.mean() >= _UNFADED * np.median(relation.mean(1))
        return bool((is_wide and was_sudden) or (fixed[:-1].mean(0) >= _LASTING).any())


def _rank(values: Array, share: float) -> float:
    place = int(share * len(values))
    return np.partition(values, place)[place]
