"""Labels in a SigMF recording of raw samples. They name ranges, since cells change with the description."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edgerad.core import InputError
from edgerad.pulses.captures.labels import Annotation, Changes, Label, annotate, chosen_rows, editing
from edgerad.pulses.captures.sigmf_fields import Fields, count_in, real_in
from edgerad.pulses.captures.sigmf_segments import extent_of
from edgerad.pulses.data.capture import Capture, Segment, Span
from edgerad.shared.radar import Radar

NEAR, FAR = "edgerad:near_m", "edgerad:far_m"
_CELL, _CELL_COUNT = "edgerad:cell", "edgerad:cell_count"


class Timeline(NamedTuple):
    """Where pulses lie among a recording's rows, each of which is one sample of every receiver."""

    segments: Sequence[Segment]  # the first row, the first pulse and the pulses of each
    rows_per_pulse: int

    def rows_at(self, pulses: Sequence[int]) -> range:
        return range(*self._mapped(pulses, to_rows=True))

    def pulses_at(self, rows: Sequence[int]) -> range:
        return range(*self._mapped(rows, to_rows=False))

    def _mapped(self, places: Sequence[int], to_rows: bool) -> list[int]:
        rows = [row + n * self.rows_per_pulse for row, _, count in self.segments for n in (0, count)]
        pulses = [pulse + n for _, pulse, count in self.segments for n in (0, count)]
        mapped = np.interp(places, pulses, rows) if to_rows else np.interp(places, rows, pulses)
        return mapped.round().astype(int).tolist()


def spans_in(document: Fields, capture: Capture, timeline: Timeline) -> list[Span]:
    """The labels, in the cells that this description gives."""
    spans, (start_mm, step_mm) = [], _cell_edges_mm(capture.radar)
    for note in document["annotations"]:
        label = str(note.get("core:label", "")).strip().lower()
        if label not in ("target", "affected"):
            continue
        rows = extent_of(document, note, _row_count(capture, timeline))[1]
        first, stop = 0, capture.cell_count
        if (ranges_mm := _ranges_mm(note, capture.radar)) is not None:
            near, far = (round((edge - start_mm) / step_mm) for edge in (ranges_mm.start, ranges_mm.stop))
            first, stop = max(near, first), min(max(far, near + 1), stop)
        # A target at an unknown range leaves no cell that is surely clutter.
        known: Label = "target" if label == "target" and ranges_mm is not None else "affected"
        if first < stop and (pulses := timeline.pulses_at([rows.start, rows.stop])):
            spans.append(Span(known, first, pulses.start, len(pulses), stop - first))
    return spans


def relabel_raw(path: Path, capture: Capture, timeline: Timeline, changes: Changes, pulses: range) -> None:
    """As `relabel`. While the labels are cut and joined, each millimetre of range stands for a cell."""
    with editing(path) as document:
        chosen_rows(capture, changes, pulses)
        radar, notes = capture.radar, document["annotations"]
        document["annotations"] = [_in_millimetres(note, radar) for note in notes if _ranges_mm(note, radar)]
        runs = [(label, _cells_mm(cells, radar)) for label, cells in changes]
        annotate(document, runs, timeline.rows_at([pulses.start, pulses.stop]), _row_count(capture, timeline))
        others = [note for note in notes if not _ranges_mm(note, radar)]
        document["annotations"] = [*map(_in_metres, document["annotations"]), *others]


def _row_count(capture: Capture, timeline: Timeline) -> int:
    return timeline.rows_at([0, capture.stop_pulse]).stop


def _cell_edges_mm(radar: Radar) -> tuple[float, float]:
    """Where cell 0 begins, and a cell's length."""
    step_mm = 1000 * (radar.range_step_m or 0)
    return 1000 * (radar.range_start_m or 0) - step_mm / 2, step_mm


def _cells_mm(cells: range, radar: Radar) -> range:
    start_mm, step_mm = _cell_edges_mm(radar)
    return range(*(max(round(start_mm + cell * step_mm), 0) for cell in (cells.start, cells.stop)))


def _ranges_mm(note: Annotation, radar: Radar) -> range | None:
    """What a note covers, if it names ranges, or cells of this description."""
    if _CELL in note:
        cell = count_in(note, _CELL, 0)
        return _cells_mm(range(cell, cell + count_in(note, _CELL_COUNT, 1, least=1)), radar)
    near_m, far_m = real_in(note, NEAR), real_in(note, FAR)
    if near_m is None and far_m is None:
        return None
    if near_m is None or far_m is None or not 0 <= near_m < far_m:
        raise InputError(f"a label runs from {near_m} to {far_m} m; give {NEAR} and a greater {FAR}")
    return range(round(1000 * near_m), round(1000 * far_m))


def _in_millimetres(note: Annotation, radar: Radar) -> Annotation:
    ranges_mm = _ranges_mm(note, radar) or range(0)
    return note | {_CELL: ranges_mm.start, _CELL_COUNT: len(ranges_mm)}


def _in_metres(note: Annotation) -> Annotation:
    near_mm, length_mm = note.pop(_CELL), note.pop(_CELL_COUNT, 1)
    return note | {NEAR: near_mm / 1000, FAR: (near_mm + length_mm) / 1000}
