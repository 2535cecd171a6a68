"""Cuts a stream of bytes into raw pulses, the same ones however the stream arrives."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from edgerad.core import Array, InputError, UsageError
from edgerad.pulses.data.samples import Samples
from edgerad.pulses.raw.preprocessor import Preprocessor

_GROUP_S, _FEWEST_IN_GROUP, _MOST_GROUP_BYTES = 0.016, 16, 2**23  # the pulses that are searched together
_CLEAR_RATIO = 30.0  # leakage stands this far above the median; the peak of noise reaches about 15
_KEPT_SHARE = 0.5  # of its power, that leakage must keep at range 0
_MOST_SEARCHES = 8  # groups in a row without leakage, after which that is a fault
_WATCHED_PULSES = 4  # the last of each block, whose echoes are set beside the earlier blocks'
_NEWEST_SHARE = 0.1  # of the pattern of echoes that is remembered
_ALIKE, _WORSE = 0.6, 0.75  # the correlation of a shifted pattern, and the share of it left with no shift
_LEAST_CLUTTER = 16  # samples that stand out; fewer may be one target, which moves by itself
_GONE_SHARE = 0.25  # of its first power, under which leakage has left sample 0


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
        """Keep the pieces that may still give a pulse, joined where they touch, and give what is ready."""
        pieces = []
        for piece in self._pieces:
            first = self._first_in(piece)
            rest = piece.data[first - piece.offset :]
            if piece.stop == samples.offset and len(rest):
                samples = Samples(np.concatenate([rest, samples.data]), first, samples.stream)
            elif len(rest) >= self._pulse_bytes:
                pieces.append(piece)
        self._pieces = [*pieces, samples]
        return self._ready()

    def _ready(self) -> list[Run]:
        runs = self._peek(np.inf)
        if runs:
            self._cursor = runs[-1].stop
        return runs

    def _first_in(self, piece: Samples) -> int:
        return max(self._cursor, piece.offset + (self._cursor - piece.offset) % self._pulse_bytes)

    def _peek(self, most: float) -> list[Run]:
        runs, size = [], self._pulse_bytes
        for piece in self._pieces:
            first = self._first_in(piece)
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

    @property
    def is_lost(self) -> bool:
        return self._searches >= _MOST_SEARCHES

    def _ready(self) -> list[Run]:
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
        elif power[peak] > floor:
            self._cursor = group[0].offset + peak * self._pulse_bytes // len(power)
        return []


class WatchfulCutter(LeakageCutter):
    """Pulses lie back to back and go on at once, until all their echoes shift, as samples were dropped.

    If the stream began with leakage at sample 0, that is followed from then on. Else it is a fault.
    """

    def __init__(self, preprocessor: Preprocessor, first_pulses: Array) -> None:
        super().__init__(preprocessor)
        self._last = first_pulses[:_WATCHED_PULSES]
        power = preprocessor.leakage(self._last)
        width = len(power) // 16 + 2  # the leakage's own
        least = max(power[width:-width].max(initial=0) / _GONE_SHARE, _floor(power))
        self.first_leakage = float(power[0]) if not power.argmax() and power[0] > least else 0.0
        self._pattern, self.has_slipped = _pattern(power), False

    def _ready(self) -> list[Run]:
        if not (self.has_slipped and self.first_leakage) and (runs := self._peek(np.inf)):
            newest = runs[-1].rows[-_WATCHED_PULSES:].view(self._preprocessor.dtype)
            self._last = np.concatenate([self._last, newest])[-_WATCHED_PULSES:]
            self.has_slipped = self.has_moved(self._last)
            if not (self.has_slipped and self.first_leakage):
                self._cursor = runs[-1].stop
                if self.has_slipped:
                    raise InputError(SHIFTED)
                return runs
        return super()._ready()

    def has_moved(self, pulses: Array) -> bool:
        """Whether the echoes of the last of these pulses are those that came before, shifted."""
        with np.errstate(all="ignore"):
            power = self._preprocessor.leakage(pulses[-_WATCHED_PULSES:])
            pattern = _pattern(power)
            now, before = pattern - pattern.mean(), self._pattern - self._pattern.mean()
            alike = np.fft.irfft(np.fft.rfft(now) * np.fft.rfft(before).conj(), len(now))
            alike /= max(np.linalg.norm(now), np.linalg.norm(before) / 2) * np.linalg.norm(before)
        if self.has_slipped:
            return not alike[0] > max(_ALIKE, _WORSE * alike.max())
        is_sure = np.count_nonzero(pattern > 1) >= _LEAST_CLUTTER and self._preprocessor.checks
        if self.first_leakage:
            is_sure = power[0] < _GONE_SHARE * self.first_leakage
        if is_sure and alike.max() > max(_ALIKE, alike[0] / _WORSE):
            return True
        self._pattern += _NEWEST_SHARE * (pattern - self._pattern)
        return False


def cutter_for(preprocessor: Preprocessor, first_pulses: Array) -> Cutter:
    if preprocessor.range_zero == "leakage":
        return LeakageCutter(preprocessor)
    if preprocessor.range_zero is None and preprocessor.is_one_series:
        with suppress(UsageError), np.errstate(all="ignore"):  # a waveform need not know its leakage
            return WatchfulCutter(preprocessor, first_pulses)
    return Cutter(preprocessor.pulse_bytes)


def _pattern(power: Array) -> Array:
    """The logarithm of how far each sample stands above the noise, which the weakest fifth shows."""
    noise = 20 * np.partition(power, len(power) // 5)[len(power) // 5]
    return np.nan_to_num(np.log(np.maximum(power / noise, 1)), posinf=0)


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
SHIFTED = (
    "all its echoes shifted at once, as when samples are dropped, and no leakage shows where pulses begin; "
    'start it again at a lower sample rate, or set range_zero = "first" if none were dropped'
)
