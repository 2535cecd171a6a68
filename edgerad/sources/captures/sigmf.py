"""Reads SigMF, edgerad's own format: one channel for each range cell, and the PRF as the sample rate."""

import json
from bisect import bisect
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from edgerad.data.capture import Capture, Segment, Span
from edgerad.data.pulses import MAX_CELLS, Radar
from edgerad.errors import InputError
from edgerad.roles.reader import Reader, ReadOptions, named
from edgerad.sources.captures.datatypes import row_reader, sample_type
from edgerad.sources.containers.stores import Store, in_file

META, DATA, STATE = ".sigmf-meta", ".sigmf-data", ".state.npz"
MAX_META_BYTES = 2**24
MAX_ARCHIVE_MEMBERS = 1024
LABELS = ("target", "affected", "lost")
RADAR_FIELDS = ("polarisation", "range_start_m", "range_step_m", "azimuth_deg")


def read_sigmf(path: Path, options: ReadOptions) -> Capture:
    meta = sibling(path, META)
    if not meta.is_file():
        raise InputError(f"its metadata, {meta.name}, is missing; keep the two files together")
    document = read_document(meta)
    # Another tool's dataset may have any name, but must lie beside its metadata.
    dataset = document["global"].get("core:dataset")
    data = path.parent / Path(str(dataset)).name if dataset else sibling(path, DATA)
    if not data.is_file():
        raise InputError(f"its samples, {data.name}, are missing; keep the two files together")
    capture = _capture(str(path), document, in_file(data), 0, data.stat().st_size, options)
    has_state = document["global"].get("edgerad:state")
    return replace(capture, state_path=path.with_suffix(STATE)) if has_state else capture


def read_archive(path: Path, options: ReadOptions) -> Capture:
    """A tar of SigMF pairs, read where it lies."""
    import tarfile

    with tarfile.open(path, "r:") as archive:
        files = {m.name: m for m in islice(archive, MAX_ARCHIVE_MEMBERS) if m.isreg() and not m.issparse()}
    pairs = [name.removesuffix(META) for name in files if name.endswith(META)]
    pairs = [stem for stem in pairs if stem + DATA in files and not Path(stem).name.startswith("._")]
    if not pairs:
        raise InputError("it holds no whole SigMF pair; copy it again")
    stem = options.choose_member(pairs)
    meta, data = files[stem + META], files[stem + DATA]
    document = read_document(path, meta.offset_data, meta.size)
    return _capture(str(path), document, in_file(path), data.offset_data, data.size, options)


def sibling(path: Path, suffix: str) -> Path:
    """The other file of a pair, with its ending in the same case."""
    return path.with_suffix(suffix.upper() if path.suffix.isupper() else suffix)


def read_document(path: Path, offset: int = 0, size: int | None = None) -> dict[str, Any]:
    size = path.stat().st_size if size is None else size
    if size > MAX_META_BYTES:
        raise InputError(f"its metadata is over {MAX_META_BYTES >> 20} MB; split the capture")
    with _interpreting():
        document = json.loads(np.fromfile(path, np.uint8, size, offset=offset).tobytes())
        document["global"].keys()
    return document


def label_of(annotation: dict[str, Any]) -> str:
    return str(annotation.get("core:label", "")).strip().lower()


def extent_of(header: dict[str, Any], annotation: dict[str, Any], row_count: int) -> tuple[range, range]:
    """The cells and the stored rows that an annotation covers. Without a count it runs to the end."""
    cell, row = _count(annotation, "edgerad:cell", 0), _row(header, annotation)
    return (
        range(cell, cell + _count(annotation, "edgerad:cell_count", 1, least=1)),
        range(row, row + _count(annotation, "core:sample_count", max(row_count - row, 1))),
    )


@contextmanager
def _interpreting() -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise InputError(f"its metadata lacks {error}; add that field") from error
    except (AttributeError, TypeError, ValueError, OverflowError, RecursionError) as error:
        raise InputError(f"its metadata is not valid SigMF ({error}); correct the {META} file") from error


def _capture(
    name: str, document: dict[str, Any], store: Store, offset: int, size: int, options: ReadOptions
) -> Capture:
    """The capture that this metadata describes, whose `size` bytes of samples lie at `offset`."""
    with _interpreting():
        header, captures = document["global"], document.get("captures") or [{}]
        dtype = sample_type(header["core:datatype"])
        cell_count = _count(header, "core:num_channels", 1, least=1)
        if cell_count > MAX_CELLS:
            raise InputError(f"it claims {cell_count:,} range cells; keep to {MAX_CELLS:,} or fewer")
        if any(entry.get("core:header_bytes") for entry in captures[1:]):
            raise InputError("its samples are interrupted by headers; save them as a plain dataset")
        skipped = _count(captures[0], "core:header_bytes", 0)
        size -= skipped + _count(header, "core:trailing_bytes", 0)
        segments = _segments(header, captures, _row_count(header, size, cell_count * 2 * dtype.itemsize))
        spans = _spans(header, document.get("annotations") or [], segments, cell_count)
        radar = _radar(name, header, captures[0], options)
    read_rows = row_reader(store, offset + skipped, dtype, cell_count)
    return Capture(name, radar, cell_count, segments, read_rows, spans)


def _count(table: dict[str, Any], key: str, default: int, least: int = 0) -> int:
    value = table.get(key, default)
    if type(value) not in (int, float) or not least <= value < 2**53 or value % 1:
        raise InputError(f"{key} is {value!r}; give a whole number from {least}")
    return int(value)


def _row_count(header: dict[str, Any], size: int, row_bytes: int) -> int:
    """A recorder marks its capture `edgerad:open`, so that one cut off in mid-pulse still opens."""
    rows, rest = divmod(size, row_bytes)
    if size <= 0 or (rows == 0 and header.get("edgerad:open")):
        raise InputError("it holds no samples; record or copy it again")
    if not header.get("edgerad:open") and (rest or rows != _count(header, "edgerad:pulse_count", rows)):
        raise InputError(
            f"its {size:,} bytes are not the whole pulses that its metadata describes, so it is truncated or "
            "mislabelled; copy it again, or correct core:datatype and core:num_channels"
        )
    return rows


def _segments(header: dict[str, Any], captures: list[dict[str, Any]], row_count: int) -> list[Segment]:
    """A jump in core:global_index is a gap."""
    rows = [_row(header, entry) for entry in captures]
    if header.get("edgerad:open"):
        rows = [min(row, row_count) for row in rows]
    expected = _count(header, "edgerad:first_pulse", 0)
    origin = _count(captures[0], "core:global_index", rows[0]) - rows[0] - expected
    segments: list[Segment] = []
    for entry, (row, stop) in zip(captures, pairwise([0, *rows[1:], row_count]), strict=True):
        has_index = segments and "core:global_index" in entry
        pulse = _count(entry, "core:global_index", 0) - origin if has_index else expected
        if stop < row or pulse < expected:
            raise InputError(
                "its capture segments run backwards or past its end; copy it again or correct them"
            )
        segments.append(Segment(row, pulse, stop - row))
        expected = pulse + stop - row
    return [segment for segment in segments if segment.pulse_count]


def _row(header: dict[str, Any], entry: dict[str, Any]) -> int:
    """Where a segment or an annotation starts. Some writers count from core:offset, and some from 0."""
    start, offset = _count(entry, "core:sample_start", 0), _count(header, "core:offset", 0)
    return start - offset if start >= offset else start


def _spans(
    header: dict[str, Any], annotations: list[dict[str, Any]], segments: list[Segment], cell_count: int
) -> list[Span]:
    row_count = segments[-1].first_row + segments[-1].pulse_count

    def pulse_of(row: int) -> int:
        segment = segments[bisect(segments, row, key=lambda segment: segment.first_row) - 1]
        return segment.first_pulse + row - segment.first_row

    spans = []
    for note in annotations:
        label: Any = label_of(note)
        if label not in LABELS and "edgerad:cell" not in note:
            continue  # another tool's note
        if label not in (*LABELS, "clutter"):
            raise InputError(f"a cell is labelled {note.get('core:label')!r}; use 'target' or 'affected'")
        if "edgerad:cell" not in note and cell_count > 1:
            raise InputError(f"a label '{label}' names no cell; add edgerad:cell, counting from 0")
        cells, rows = extent_of(header, note, row_count)
        if rows.stop > row_count and not header.get("edgerad:open"):
            raise InputError(
                f"a label ends at pulse {rows.stop}, but there are {row_count}, so it is truncated or "
                "mislabelled; copy it again or correct the label"
            )
        if (stop := min(rows.stop, row_count)) > rows.start and label != "clutter":
            first = pulse_of(rows.start)
            spans.append(Span(label, cells.start, first, pulse_of(stop - 1) + 1 - first, len(cells)))
    return spans


def _radar(name: str, header: dict[str, Any], first: dict[str, Any], options: ReadOptions) -> Radar:
    known = {field: header.get(f"edgerad:{field}") for field in RADAR_FIELDS}
    prf_hz, carrier_hz = header.get("core:sample_rate"), first.get("core:frequency") or None
    radar = options.radar(name, prf_hz=prf_hz, carrier_hz=carrier_hz, **known)
    if not first.get("core:datetime"):
        return radar
    moment = datetime.fromisoformat(first["core:datetime"])
    pulse = _count(header, "edgerad:first_pulse", 0) + _row(header, first)
    return replace(
        radar, start_utc_s=moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - pulse / radar.prf_hz
    )


SIGMF = Reader("sigmf", "sea", "SigMF metadata and data", named(META, DATA), read_sigmf)
SIGMF_ARCHIVE = Reader("sigmf-archive", "sea", "A .sigmf archive", named(".sigmf"), read_archive)
