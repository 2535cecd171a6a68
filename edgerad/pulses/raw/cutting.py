"""Cuts a stream of bytes into raw pulses, the same ones however the stream arrives."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edgerad.core import Array, InputError
from edgerad.pulses.data.samples import Samples
from edgerad.pulses.raw.preprocessor import Preprocessor

_GROUP_S, _FEWEST_IN_GROUP, _MOST_GROUP_BYTES = 0.016, 16, 2**23  # the pulses that are searched together
_CLEAR_RATIO = 30.0  # leakage stands this far above the median; the peak of noise reaches about 15
_KEPT_SHARE = 0.5  # of its power, that leakage must keep at range 0
_MOST_SEARCHES = 8  # groups in a row without leakage, after which that is a fault
_WATCHED_PULSES = (2, 16)  # the last of each block: few show a drop at once, and more show weak leakage
_GONE_SHARE = 0.25  # of its first power, under which leakage has left a sample


class Run(NamedTuple):
    """Consecutive raw pulses."""

    offset: int  # of the first, in the stream's bytes
    rows: Array  # (pulse, byte)

    @property
    def first_pulse(self) -> int:
        return -(-self.offset // self.rows.shape[1])

    @property
    def stop(self) -> int:
        return self.offset + self.rows.size


class Cutter:
    """Pulses lie back to back from the stream's first byte. One that lost any byte is left out."""

    def __init__(self, pulse_bytes: int) -> None:
        self._pulse_bytes = pulse_bytes
        self._pieces: list[Samples] = []
        self._cursor = 0  # a pulse begins here, and all before it is dealt with

    def push(self, samples: Samples) -> list[Run]:
        self._add(samples)
        runs = self._peek(np.inf)
        if runs:
            self._cursor = runs[-1].stop
        return runs

    def _add(self, samples: Samples) -> None:
        """Keep the pieces that may still give a pulse, joined where they touch."""
        pieces = []
        for piece in self._pieces:
            first = self._first_in(piece, self._cursor)
            rest = piece.data[first - piece.offset :]
            if piece.stop == samples.offset and len(rest):
                samples = Samples(np.concatenate([rest, samples.data]), first, samples.stream)
            elif len(rest) >= self._pulse_bytes:
                pieces.append(piece)
        self._pieces = [*pieces, samples]

    def _first_in(self, piece: Samples, cursor: int) -> int:
        return max(cursor, piece.offset + (cursor - piece.offset) % self._pulse_bytes)

    def _peek(self, most: float) -> list[Run]:
        runs, size = [], self._pulse_bytes
        for piece in self._pieces:
            first = self._first_in(piece, self._cursor)
            if (count := int(min((piece.stop - first) // size, most))) > 0:
                start = first - piece.offset
                runs.append(Run(first, piece.data[start : start + count * size].reshape(count, size)))
                most -= count
        return runs


class LeakageCutter(Cutter):
    """Pulses begin where the transmitter's leakage is, which moves when samples are dropped unannounced.

    A group of pulses is given out once the next group shows that the leakage is still in place. The two
    groups round a drop are left out, since the number of whole pulses that went with it is unknown.
    """

    def __init__(self, preprocessor: Preprocessor) -> None:
        super().__init__(preprocessor.pulse_bytes)
        if preprocessor.receivers > 1 and not preprocessor.interleaved:
            raise InputError('range_zero = "leakage" needs one receiver, or interleaved ones; leave it out')
        self._preprocessor = preprocessor
        wanted = max(round(_GROUP_S * preprocessor.prf_hz), _FEWEST_IN_GROUP)
        self._group = max(min(wanted, _MOST_GROUP_BYTES // self._pulse_bytes), 1)
        self._waiting: list[Run] = []
        self._power: float | None = None  # the leakage's, while it is in place
        self._searches = 0
        self.slips = 0

    @property
    def is_lost(self) -> bool:
        return self._searches >= _MOST_SEARCHES

    def push(self, samples: Samples) -> list[Run]:
        self._add(samples)
        return self._followed()

    def _followed(self) -> list[Run]:
        ready: list[Run] = []
        while pulses_in(group := self._peek(self._group)) == self._group:
            ready += self._follow(group)
        return joined(ready)

    def _follow(self, group: list[Run]) -> list[Run]:
        preprocessor = self._preprocessor
        power = preprocessor.leakage(stacked(group).view(preprocessor.dtype))
        peak, floor = int(power.argmax()), _floor(power)
        self._cursor = group[-1].stop
        in_place = power[0] >= _KEPT_SHARE * min(power[peak], self._power or np.inf) and power[0] > floor
        if in_place and (self._power or not peak):
            self._power, self._searches = float(power[0]), 0
            ready, self._waiting = self._waiting, group
            return ready
        self._searches += 1
        if self._power:
            self._power, self._waiting = None, []
            self.slips += 1
        elif power[peak] > floor:
            self._cursor = group[0].offset + peak * self._pulse_bytes // len(power)
        return []


class WatchfulCutter(LeakageCutter):
    """Pulses lie back to back and go on at once, until their leakage leaves sample 0. It then follows it."""

    def __init__(self, preprocessor: Preprocessor, first_pulses: Array) -> None:
        super().__init__(preprocessor)
        self._first_powers = {n: preprocessor.leakage(first_pulses[:n])[0] for n in _WATCHED_PULSES}
        self._last = np.empty((0, self._pulse_bytes), np.uint8)
        self.has_slipped = False

    def push(self, samples: Samples) -> list[Run]:
        self._add(samples)
        if not self.has_slipped and (runs := self._peek(np.inf)):
            most = max(_WATCHED_PULSES)
            self._last = np.concatenate([self._last, runs[-1].rows[-most:]])[-most:]
            self.has_slipped = self.has_moved(self._last.view(self._preprocessor.dtype))
            if not self.has_slipped:
                self._cursor = runs[-1].stop
                return runs
        return self._followed()

    def has_moved(self, pulses: Array) -> bool:
        """Whether the leakage of the last of these pulses is elsewhere, and about as strong as it was."""
        for count, first in self._first_powers.items():
            power = self._preprocessor.leakage(pulses[-count:])
            if power[0] < _GONE_SHARE * first and power.max() > max(_KEPT_SHARE * first, _floor(power)):
                return True
        return False


def cutter_for(preprocessor: Preprocessor, first_pulses: Array) -> Cutter:
    if preprocessor.range_zero == "leakage":
        return LeakageCutter(preprocessor)
    is_one_series = not preprocessor.burst_pulses and (
        preprocessor.receivers == 1 or preprocessor.interleaved
    )
    if preprocessor.range_zero is None and preprocessor.hears_leakage and is_one_series:
        with np.errstate(all="ignore"):  # values of the wrong type are reported by the checks
            power = preprocessor.leakage(first_pulses)
        margin = len(power) // 16 + 2  # the leakage's own width
        rival = power[margin:-margin].max(initial=0) / _GONE_SHARE
        if not power.argmax() and power[0] > max(rival, _floor(power)):
            return WatchfulCutter(preprocessor, first_pulses)
    return Cutter(preprocessor.pulse_bytes)


def _floor(power: Array) -> float:
    return _CLEAR_RATIO * float(np.median(power))


def pulses_in(runs: Sequence[Run]) -> int:
    return sum(len(run.rows) for run in runs)


def stacked(runs: Sequence[Run]) -> Array:
    return runs[0].rows if len(runs) == 1 else np.concatenate([run.rows for run in runs])


def joined(runs: Sequence[Run]) -> list[Run]:
    """The same pulses in as few runs as can be."""
    groups: list[list[Run]] = []
    for run in runs:
        if groups and groups[-1][-1].stop == run.offset:
            groups[-1].append(run)
        else:
            groups.append([run])
    return [Run(group[0].offset, stacked(group)) for group in groups]


def probe_pulses(preprocessor: Preprocessor) -> int:
    """How many pulses are enough to check a description against."""
    samples = preprocessor.samples_per_pulse * preprocessor.receivers
    return max(-(-(2**14) // samples), min(32, 2**21 // samples))


NO_LEAKAGE = (
    "no steady leakage from the transmitter shows where pulses begin; "
    'check that it is on, or set range_zero = "first"'
)
