"""Puts the packets of one stream back in order, whatever they hold. See docs/reference/wire.md."""

from collections import Counter
from typing import NamedTuple, Self

import numpy as np

from edgerad.core import Array

HOLD_S = 0.02  # how long what follows a hole waits for it to be filled
MAX_HELD_BYTES = 2**23  # past this, packets wait no longer
DOUBT_S = 0.25  # the longest that a packet waits, for a hole before it or to be borne out
# A place is believed when WITNESSES of the last RECENT steps to arrive lie within NEAR steps of it.
RECENT, WITNESSES, NEAR = 8, 4, 8


class Held(NamedTuple):
    """Columns of packets. Each covers the stream's places from `first` up to `stop`."""

    first: Array
    stop: Array
    believed: Array
    arrived_s: Array
    payload: Array  # (packet, byte)

    def only(self, chosen: Array) -> Self:
        return type(self)(*(column[chosen] for column in self))


class Sequencer:
    """Gives out each place once and in order: at once if nothing is missing, or after a wait for stragglers.

    A `step` is the places in a pulse or in a usual packet. With `whole`, only whole steps are given out.
    Packets within `slack` places of each other touch.
    """

    def __init__(self, step: int, steps_per_s: float, *, whole: bool, slack: int = 0) -> None:
        self.counts: Counter[str] = Counter()
        self.next = 0  # the first place that is still to come
        self.started = False
        self.heard_s = -np.inf  # when a believable packet last arrived
        self._step, self._steps_per_s, self._slack = step, steps_per_s, slack
        self._unit = step if whole else 1
        self._held: list[Held] = []
        self._is_next = False  # whether all that is held is just what comes next, as it nearly always is
        self._recent = np.full(RECENT, np.iinfo(np.int64).min // 2)

    @property
    def pending(self) -> bool:
        return bool(self._held)

    @property
    def first_believed(self) -> int:
        return min(int(held.first[held.believed].min()) for held in self._held if held.believed.any())

    def is_to_come(self, first: Array) -> Array:
        return first >= self.next - self._slack

    def add(self, first: Array, stop: Array, payload: Array, arrived_s: float) -> None:
        """Hold packets that are still to come, in their order of arrival."""
        touches = self.started and not self._held and first[0] == self.next and not stop[-1] % self._unit
        self._is_next = bool(touches and (first[1:] == stop[:-1]).all())
        if self._is_next:
            believed, last = np.ones(len(first), bool), int(first[-1]) // self._step
            self._recent = np.arange(last + 1 - RECENT, last + 1)
        else:
            believed = self._believe(first // self._step)
        self._held.append(Held(first, stop, believed, np.full(len(first), arrived_s), payload))
        if self._is_next or believed.any():
            self.heard_s = arrived_s

    def start_at(self, place: int) -> None:
        self.next, self.started, self._is_next = place, True, False
        kept = (held.only(self.is_to_come(held.first)) for held in self._held)
        self._held = [held for held in kept if len(held.first)]

    def release(self, now_s: float, hold_s: float) -> Held | None:
        """The distinct packets, in order, that nothing is missing before or that have waited `hold_s`."""
        if not self._held:
            return None
        if self._is_next:
            self.next = int(self._held[0].stop[-1])
            return self._held.pop()
        held = self._held[0] if len(self._held) == 1 else self._joined()
        if held.payload.nbytes > MAX_HELD_BYTES:
            now_s = np.inf
        # Of two packets for one place the later is kept: a stray that ran ahead gives way to the true one.
        order = np.argsort(held.first, kind="stable")
        order = order[np.append(np.diff(held.first[order]) != 0, True)]
        stop = self._stop(held, held.first[order], held.stop[order], now_s, hold_s)
        staying = held.first >= stop - self._slack
        going = order[~staying[order]]
        self.counts["late"] += len(staying) - int(staying.sum()) - len(going)
        stray = staying & ~held.believed & (held.arrived_s <= now_s - DOUBT_S)
        self.counts["stray"] += int(stray.sum())
        staying &= ~stray
        self._held = [held.only(staying)] if staying.any() else []
        if not len(going):
            return None
        self.next, self.started = stop, True
        return held.only(going)

    def _joined(self) -> Held:
        width = max(held.payload.shape[1] for held in self._held)
        parts = [
            held
            if held.payload.shape[1] == width
            else held._replace(payload=np.pad(held.payload, ((0, 0), (0, width - held.payload.shape[1]))))
            for held in self._held
        ]
        return Held(*map(np.concatenate, zip(*parts, strict=True)))

    def _believe(self, steps: Array) -> Array:
        """Whether the packets that arrived just before each one bear out its place."""
        changed = steps != np.append(self._recent[-1], steps[:-1])
        history = np.concatenate([self._recent, steps[changed]])
        self._recent = history[-RECENT:]
        earlier = np.arange(RECENT - 1, len(history))[:, None] - np.arange(1, RECENT + 1)
        before = history[np.maximum(earlier, 0)]
        distance = abs(before - history[RECENT - 1 :, None])
        borne_out = ((distance > 0) & (distance <= NEAR)).sum(1) >= WITNESSES
        return borne_out[changed.cumsum()] | (self.started & (steps < self.next // self._step + NEAR))

    def _stop(self, held: Held, firsts: Array, stops: Array, now_s: float, hold_s: float) -> int:
        """Where giving out ends. `firsts` and `stops` are the distinct packets', ascending."""
        unit, arrived_s = self._unit, held.arrived_s[held.believed]
        ends = -(-held.stop[held.believed] // unit) * unit
        newest = int(ends.max(initial=self.next))
        # The stream must have moved on as well as the clock, or a sender that pauses would lose packets.
        passed = (arrived_s <= now_s - hold_s) & (ends <= newest - hold_s * self._steps_per_s * self._step)
        stop = int(ends[passed | (arrived_s <= now_s - DOUBT_S)].max(initial=self.next))
        rest = slice(np.searchsorted(firsts, stop - self._slack), None)
        reached = np.append(stop, stops[rest])
        unbroken = np.append(abs(firsts[rest] - reached[:-1]) <= self._slack, False).argmin()
        return min(int(reached[unbroken]) // unit * unit, newest)
