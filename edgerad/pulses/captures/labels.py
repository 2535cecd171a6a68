"""Marks and removes targets in a SigMF capture. The rest of its metadata is kept as it is."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

import numpy as np

from edgerad.core import InputError, is_claimed, reading, replacing
from edgerad.pulses.captures.sigmf import DATA, META, SIGMF, document_of, sibling
from edgerad.pulses.captures.sigmf_fields import EXTENSION, Fields
from edgerad.pulses.captures.sigmf_segments import extent_of, label_of
from edgerad.pulses.captures.sigmf_writing import encoded, rows_of
from edgerad.pulses.data.capture import Capture

Label = Literal["target", "affected"]
Annotation = dict[str, Any]
Changes = Sequence[tuple[Label | None, range]]


def relabel(path: Path, capture: Capture, changes: Changes, pulses: range) -> None:
    """Give each run of cells its label during these pulses, in turn. None makes them clutter again."""
    with editing(path) as document:
        annotate(document, changes, chosen_rows(capture, changes, pulses), capture.pulse_count)


@contextmanager
def editing(path: Path) -> Iterator[Fields]:
    """A pair's metadata, which is saved when the block ends."""
    with reading(path):
        if not SIGMF.claims(path):
            raise InputError("only a SigMF pair can hold labels; run `edgerad convert` first")
        if (data := sibling(path, DATA)).is_file() and is_claimed(data):
            raise InputError("it is still being recorded, which would erase the label; label it afterwards")
        yield (document := document_of(path))
        document["annotations"].sort(key=lambda note: note.get("core:sample_start", 0))  # as SigMF requires
        extensions = document["global"].setdefault("core:extensions", [])
        if isinstance(extensions, list) and not any(each.get("name") == "edgerad" for each in extensions):
            extensions.append(EXTENSION)
        with replacing(sibling(path, META)) as file:
            file.write(encoded(document))


def chosen_rows(capture: Capture, changes: Changes, pulses: range) -> range:
    """The stored rows of these pulses. It refuses cells and times that the capture lacks."""
    if (highest := max(run[-1] for _, run in changes)) >= capture.cell_count:
        raise InputError(f"it has no cell {highest}; choose from 0 to {capture.cell_count - 1}")
    rows = range(*rows_of([pulses.start, pulses.stop], capture.segments).tolist())
    if not rows:
        first_s, stop_s = np.divide([capture.first_pulse, capture.stop_pulse], capture.radar.pulses_per_s)
        raise InputError(f"it has no pulses at that time; it runs from {first_s:g} to {stop_s:g} s")
    return rows


def annotate(document: Fields, changes: Changes, rows: range, row_count: int) -> None:
    header, notes = document["global"], document["annotations"]
    for label, run in changes:
        # A target outranks spill, so 'affected' does not replace it.
        replaced = ("affected",) if label == "affected" else ("target", "affected")
        cut = [note for note in notes if label_of(header, note) in replaced]
        notes = [note for note in notes if label_of(header, note) not in replaced]
        for note in cut:
            notes += _without(document, note, row_count, run, rows)
        notes += [_placed(header, {"core:label": label}, run, rows)] if label else []
    document["annotations"] = notes


def _without(
    document: dict[str, Any], note: Annotation, row_count: int, cells: range, rows: range
) -> Iterator[Annotation]:
    """What is left of an annotation outside these cells and rows. Each piece keeps its other fields."""
    own_cells, own_rows = extent_of(document, note, row_count)
    (near, shared_cells, far), (before, shared_rows, after) = _split(own_cells, cells), _split(own_rows, rows)
    if not (shared_cells and shared_rows):
        yield note
        return
    for piece in (near, own_rows), (far, own_rows), (shared_cells, before), (shared_cells, after):
        if all(piece):
            yield _placed(document["global"], note, *piece)


def _split(whole: range, cut: range) -> list[range]:
    """The parts of `whole` before, within and after `cut`."""
    inner = (min(max(edge, whole.start), whole.stop) for edge in (cut.start, cut.stop))
    return [range(*edges) for edges in pairwise([whole.start, *inner, whole.stop])]


def _placed(header: dict[str, Any], note: Annotation, cells: range, rows: range) -> Annotation:
    start = int(header.get("core:offset", 0)) + rows.start
    placed = {"core:sample_start": 0, "core:sample_count": 0} | note
    placed |= {"core:sample_start": start, "core:sample_count": len(rows)}
    placed |= {"edgerad:cell": cells.start, "edgerad:cell_count": len(cells)}
    if len(cells) == 1:
        del placed["edgerad:cell_count"]
    return placed
