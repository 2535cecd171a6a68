"""Turns SigMF's capture segments and annotations into a capture's gaps, radars and labels."""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from edgerad.core import InputError, log
from edgerad.pulses.captures.sigmf_fields import Fields, count_in, real_in, row_of, time_in
from edgerad.pulses.data.capture import Segment, Span
from edgerad.shared.radar import Radar
from edgerad.shared.read_options import LOWEST_CARRIER_HZ

LABELS = ("target", "affected", "lost")
CLOCK_JITTER_S = 0.005  # a segment's time may be this far off without being a gap
CLOCK_DRIFT = 1e-4  # and off by this share of the time since the last one that was stated
MAX_PULSE = 2**53  # beyond it, pulse numbers are not exact as times


def segments_of(
    header: Fields, captures: list[Fields], row_count: int, radar: Radar
) -> tuple[list[Segment], list[tuple[int, Radar]]]:
    """The runs of consecutive pulses, and each radar with the first pulse that it holds for.

    A jump in core:global_index or core:datetime is a gap. A new core:frequency, or a clock that was set
    back, is a new radar.
    """
    rows = [row_of(header, entry) for entry in captures]
    pulse = count_in(header, "edgerad:first_pulse", 0)
    # The global index of pulse 0, and the last stated time as (pulse, POSIX time, precision).
    origin = count_in(captures[0], "core:global_index", rows[0]) - rows[0] - pulse
    clock: tuple[int, float, float] | None = None
    segments: list[Segment] = []
    radars: list[tuple[int, Radar]] = []
    for entry, own_row, (row, stop) in zip(captures, rows, pairwise([0, *rows[1:], row_count]), strict=True):
        expected, lead = pulse, own_row - row  # the first segment also stands for the rows before it
        if segments and entry.get("core:global_index") is not None:
            pulse = count_in(entry, "core:global_index", 0) - origin
        if stated := time_in(entry):
            time_s, step_s = stated
            if clock is None:
                radar = replace(radar, start_utc_s=time_s - (pulse + lead) / radar.pulses_per_s)
                radars = [(first, replace(r, start_utc_s=radar.start_utc_s)) for first, r in radars]
            elif late_s := _lateness_s(clock, pulse, time_s, step_s, radar.pulses_per_s):
                moved = max(expected, pulse + round(late_s * radar.pulses_per_s))
                if moved == expected:
                    radar = replace(radar, start_utc_s=time_s - moved / radar.pulses_per_s)
                origin, pulse = origin + pulse - moved, moved
            clock = pulse + lead, time_s, step_s
        if segments and (carrier_hz := real_in(entry, "core:frequency")):
            radar = replace(radar, carrier_hz=carrier_hz if carrier_hz >= LOWEST_CARRIER_HZ else None)
        if stop < row or not expected <= pulse < MAX_PULSE:
            field = "core:sample_start" if stop < row else "core:global_index"
            raise InputError(f"{field} runs backwards, or too far, at sample {min(row, stop)}; correct it")
        if stop > row:
            if not radars or radars[-1][1] != radar:
                radars.append((pulse, radar))
            if radars[-1][0] < pulse == segments[-1].first_pulse + segments[-1].pulse_count:
                segments[-1] = segments[-1]._replace(pulse_count=stop - segments[-1].first_row)
            else:
                segments.append(Segment(row, pulse, stop - row))
        pulse += stop - row
    return segments, radars


def _lateness_s(
    clock: tuple[int, float, float], pulse: int, time_s: float, step_s: float, per_s: float
) -> float:
    """How much later a pulse's stated time is than its number implies; 0 if clocks could differ so."""
    last_pulse, last_s, last_step_s = clock
    elapsed_s = (pulse - last_pulse) / per_s
    tolerance_s = max(min(step_s, last_step_s), CLOCK_JITTER_S, 1.5 / per_s) + CLOCK_DRIFT * abs(elapsed_s)
    late_s = time_s - last_s - elapsed_s
    return late_s if abs(late_s) >= tolerance_s else 0


def label_of(header: Fields, note: Fields) -> str | None:
    """An annotation's label, if it names a cell, or marks a target in a capture of one cell."""
    label = str(note.get("core:label", "")).strip().lower()
    is_plain = label in ("target", "affected") and count_in(header, "core:num_channels", 1) == 1
    return label if is_plain or "edgerad:cell" in note else None


def extent_of(document: Fields, note: Fields, row_count: int) -> tuple[range, range]:
    """The cells and the stored rows of an annotation. Without a count it runs to its segment's end."""
    header = document["global"]
    cell, row = count_in(note, "edgerad:cell", 0), row_of(header, note)
    cells = range(cell, cell + count_in(note, "edgerad:cell_count", 1, least=1))
    if note.get("core:sample_count") is not None:
        return cells, range(row, row + count_in(note, "core:sample_count", 0))
    ends = [row_count, *(row_of(header, entry) for entry in document["captures"][1:])]
    return cells, range(row, min((end for end in ends if end > row), default=row + 1))


def spans_of(name: str, document: Fields, segments: Sequence[Segment], cell_count: int) -> list[Span]:
    header, row_count = document["global"], segments[-1].first_row + segments[-1].pulse_count

    def pulse_of(row: int) -> int:
        segment = segments[bisect(segments, row, key=lambda segment: segment.first_row) - 1]
        return segment.first_pulse + row - segment.first_row

    spans, foreign = [], set()
    for note in document["annotations"]:
        label: Any = label_of(header, note)
        if label is None:
            foreign.add(said := str(note.get("core:label") or "").strip().lower())
            if said != "target":
                continue
        elif label not in (*LABELS, "clutter"):
            raise InputError(f"a cell is labelled {note.get('core:label')!r}; use 'target' or 'affected'")
        cells, rows = extent_of(document, note, row_count)
        if label is None:  # a target in an unknown cell, so that no cell is surely clutter
            label, cells = "affected", range(cell_count)
        elif rows.stop > row_count and not header.get("edgerad:open"):
            raise InputError(
                f"a label ends at pulse {rows.stop}, but there are {row_count}, so it is truncated or "
                "mislabelled; copy it again or correct core:sample_count"
            )
        if (stop := min(rows.stop, row_count)) > rows.start and label != "clutter":
            first = pulse_of(rows.start)
            count = pulse_of(stop - 1) + 1 - first
            spans.append(Span(label, cells.start, first, count, cells.stop - cells.start))
    if others := sorted(foreign - {"", "clutter"}):
        message = "%s: the labels %s have no edgerad:cell, so they mark no target; use `edgerad label`"
        log.info(message, name, ", ".join(map(repr, others[:4])))
    return spans
