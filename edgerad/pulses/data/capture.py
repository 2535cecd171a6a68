"""A recording of pulses with its labels, read block by block whatever its file format."""

from bisect import bisect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple, Self

import numpy as np

from edgerad.core import Array, InputError, digest_of, reading
from edgerad.pulses.data.pulses import MAX_CELLS, Pulses
from edgerad.pulses.data.windows import WindowGrid
from edgerad.shared.radar import Radar

CLUTTER, TARGET, NEITHER = 0, 1, -1
BLOCK_SAMPLES = 2**20  # about the most in one of `Capture.blocks`, by default
TELLING_ROWS = 128  # this many first rows are digested, to recognise a recording under any name

Rows = Callable[[int, int], Array]  # (first, stop) -> (pulse, cell, I/Q) of any real type


class Span(NamedTuple):
    """A stretch of pulses that holds a target, is affected by one nearby, or never arrived."""

    label: Literal["target", "affected", "lost"]
    cell: int
    first_pulse: int
    pulse_count: int
    cell_count: int = 1


class Segment(NamedTuple):
    """Stored rows that hold consecutive pulses. Gaps lie between segments."""

    first_row: int
    first_pulse: int
    pulse_count: int


class Origin(NamedTuple):
    """The recording that a capture was cut from."""

    recording: str | None  # a digest of its first rows, or None if they are blank
    shift: int  # what to add to the capture's pulse numbers to get the recording's


@dataclass(frozen=True)
class Capture:
    """A recording. What no span covers is clutter."""

    name: str
    radar: Radar
    cell_count: int
    segments: Sequence[Segment]
    read_rows: Rows
    spans: Sequence[Span] = ()
    state_path: Path | None = None  # what the stages remembered at a clip's first pulse
    read_ahead: int = 0  # how many rows `blocks` may fetch at once, where fewer would cost as much
    later_radars: Sequence[tuple[int, Radar]] = ()  # each with its segment's first pulse, as after retuning
    origin: Origin | None = None

    def __post_init__(self) -> None:
        if not 0 < self.cell_count <= MAX_CELLS:
            raise InputError(f"{self.name}: {self.cell_count} range cells; keep between 1 and {MAX_CELLS}")
        for span in self.spans:
            if not 0 <= span.cell < span.cell + span.cell_count <= self.cell_count:
                raise InputError(
                    f"{self.name}: a label '{span.label}' names cell {span.cell}, but the cells are "
                    f"0 to {self.cell_count - 1}; correct the label"
                )

    @classmethod
    def from_rows(
        cls, name: object, radar: Radar, count: int, read_rows: Rows, spans: Sequence[Span] = ()
    ) -> Self:
        """A capture of `count` pulses without gaps. The first is read now, so that a damaged file shows."""
        return cls(str(name), radar, read_rows(0, 1).shape[1], [Segment(0, 0, count)], read_rows, spans)

    @classmethod
    def from_array(
        cls, samples: Array, radar: Radar, spans: Sequence[Span] = (), name: str = "array"
    ) -> Self:
        """Wrap complex (pulse, cell) or real (pulse, cell, I/Q) samples, without copying them."""
        is_complex = np.iscomplexobj(samples)
        if samples.ndim < 2 or samples.shape[2:] != (() if is_complex else (2,)):
            raise InputError(
                f"{name}: {samples.dtype} samples of shape {samples.shape}; "
                "give complex (pulse, cell) or real (pulse, cell, 2)"
            )

        def read_rows(first: int, stop: int) -> Array:
            rows = np.ascontiguousarray(samples[first:stop])
            return rows[..., None].view(rows.real.dtype) if is_complex else rows

        return cls.from_rows(name, radar, len(samples), read_rows, spans)

    @property
    def pulse_count(self) -> int:
        """The pulses that are stored, gaps left out."""
        return sum(segment.pulse_count for segment in self.segments)

    @property
    def first_pulse(self) -> int:
        return self.segments[0].first_pulse if self.segments else 0

    @property
    def stop_pulse(self) -> int:
        return self.segments[-1].first_pulse + self.segments[-1].pulse_count if self.segments else 0

    def radar_at(self, pulse: int) -> Radar:
        passed = bisect(self.later_radars, pulse, key=lambda change: change[0])
        return self.later_radars[passed - 1][1] if passed else self.radar

    def whole(self) -> Origin:
        """The recording that these pulses belong to: the one that they were cut from, or else their own."""
        stored = max((segment.first_row + segment.pulse_count for segment in self.segments), default=0)
        if self.origin or not stored:
            return self.origin or Origin(None, 0)
        return Origin(digest_of(self.read_rows(0, min(stored, TELLING_ROWS))), 0)

    def between(self, first_pulse: int, stop_pulse: int) -> Self:
        """A stretch of the capture. Its pulses keep their numbers."""
        segments = []
        for row, pulse, count in self.segments:
            first, stop = max(pulse, first_pulse), min(pulse + count, stop_pulse)
            if first < stop:
                segments.append(Segment(row + first - pulse, first, stop - first))
        radar = self.radar_at(segments[0].first_pulse if segments else 0)
        return replace(self, segments=segments, radar=radar)

    def blocks(self, pulses: int | None = None) -> Iterator[Pulses]:
        """The capture in order, in blocks of at most `pulses`."""
        # A power of two is usually whole windows, which then need no copying.
        step = pulses or max(128, 1 << (BLOCK_SAMPLES // self.cell_count).bit_length() - 1)
        fetched = step * max(1, self.read_ahead // step)
        for row, pulse, count in self.segments:
            for start in range(0, count, step):
                if not start % fetched:
                    with reading(self.name):
                        rows = self.read_rows(row + start, row + min(start + fetched, count))
                iq = rows[start % fetched :][:step]
                yield Pulses(iq, pulse + start, self.radar_at(pulse), self._lost(pulse + start, len(iq)))

    def truth(self, grid: WindowGrid) -> Array:
        """(window, cell) of CLUTTER, TARGET or NEITHER.

        A window is a target's if a target is there for half of it or more. One that a target or its
        spill touches for less is neither class.
        """
        starts = grid.first_pulses
        covered = np.zeros((2, *grid.faults.shape), np.int64)
        for pulses, label in zip(covered, ("target", "affected"), strict=True):
            spans = self._spans_within(label, starts[0], starts[-1] + grid.length)
            for first, stop, cell, stop_cell in spans:
                rows = slice(*np.searchsorted(starts, (first - grid.length + 1, stop)))
                overlap = np.minimum(starts[rows] + grid.length, stop) - np.maximum(starts[rows], first)
                pulses[rows, cell:stop_cell] += overlap[:, None]
        others = np.where(covered.any(0), NEITHER, CLUTTER)
        return np.where(2 * covered[0] >= grid.length, TARGET, others).astype(np.int8)

    def _lost(self, first_pulse: int, count: int) -> Array | None:
        spans = self._spans_within("lost", first_pulse, first_pulse + count)
        if not len(spans):
            return None
        lost = np.zeros((count, self.cell_count), bool)
        for first, stop, cell, stop_cell in spans:
            lost[max(first - first_pulse, 0) : stop - first_pulse, cell:stop_cell] = True
        return lost

    def _spans_within(self, label: str, first_pulse: int, stop_pulse: int) -> Array:
        table = self._span_tables[label]
        return table[(table[:, 0] < stop_pulse) & (table[:, 1] > first_pulse)]

    @cached_property
    def _span_tables(self) -> dict[str, Array]:
        """For each label, rows of (first pulse, stop pulse, first cell, stop cell)."""
        rows: dict[str, list[tuple[int, ...]]] = {"target": [], "affected": [], "lost": []}
        for label, cell, first, count, cell_count in self.spans:
            rows[label].append((first, first + count, cell, cell + cell_count))
        return {label: np.array(table, np.int64).reshape(-1, 4) for label, table in rows.items()}
