"""SigMF, edgerad's own capture format: one channel for each range cell, and the PRF as the sample rate."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from edgerad.capture import Capture, Segment, Span
from edgerad.errors import InputError, naming
from edgerad.files import replacing
from edgerad.frames import Array, Radar
from edgerad.progress import progress
from edgerad.readers import Reader, ReadOptions

META, DATA = ".sigmf-meta", ".sigmf-data"
MAX_META_BYTES = 64 * 2**20
LABELS = ("target", "affected", "lost")
_RADAR_FIELDS = ("polarisation", "range_start_m", "range_step_m", "azimuth_deg")


def sample_type(datatype: object) -> np.dtype[Any]:
    """The NumPy type of I and of Q, for a SigMF datatype such as `ci16_le`."""
    match = re.fullmatch(r"c(?:([iu])(8)(?:_[lb]e)?|([fiu])(16|32|64)_([lb])e)", str(datatype))
    if match is None or f"{match[3]}{match[4]}" in ("f16", "i64", "u64"):
        raise InputError(
            f"the datatype {datatype!r} is not complex SigMF; use one such as ci16_le or cf32_le"
        )
    order = ">" if match[5] == "b" else "<"
    return np.dtype(f"{order}{match[1] or match[3]}{int(match[2] or match[4]) // 8}")


def datatype_of(dtype: np.dtype[Any]) -> str:
    """The little-endian SigMF datatype that holds samples of this type."""
    if dtype.name in ("int64", "uint64", "float16"):
        return "cf64_le"
    return f"c{dtype.kind}{8 * dtype.itemsize}{'_le' * (dtype.itemsize > 1)}"


def read_sigmf(path: Path, options: ReadOptions) -> Capture:
    meta, data = path.with_suffix(META), path.with_suffix(DATA)
    if meta.stat().st_size > MAX_META_BYTES:
        raise InputError(f"its metadata is over {MAX_META_BYTES >> 20} MB; split the capture")
    return capture_of(str(path), meta.read_bytes(), data, 0, data.stat().st_size, options)


def capture_of(name: str, meta: bytes, data: Path, offset: int, size: int, options: ReadOptions) -> Capture:
    """The capture that this metadata describes, whose `size` bytes of samples lie at `offset` in `data`."""
    try:
        document = json.loads(meta)
        header, captures = document["global"], document.get("captures") or [{}]
        dtype, cell_count = (
            sample_type(header["core:datatype"]),
            _count(header, "core:num_channels", 1, least=1),
        )
        if any(entry.get("core:header_bytes") for entry in captures[1:]):
            raise InputError("its samples are interrupted by headers; save them as a plain dataset")
        skipped = _count(captures[0], "core:header_bytes", 0)
        offset, size = offset + skipped, size - skipped - _count(header, "core:trailing_bytes", 0)
        row_bytes = cell_count * 2 * dtype.itemsize
        segments = _segments(captures, _row_count(header, size, row_bytes))
        spans = _spans(document.get("annotations") or [], segments, cell_count)
        radar = _radar(header, captures[0], options)
    except KeyError as error:
        raise InputError(f"its metadata lacks {error}; add that field") from error
    except (AttributeError, TypeError, ValueError, RecursionError) as error:
        raise InputError(f"its metadata is not valid SigMF ({error}); correct the {META} file") from error

    def read_stored(first: int, stop: int) -> Array:
        # Read, not mapped: the pages of a mapped file stay in the process's memory.
        values = np.fromfile(data, dtype, (stop - first) * cell_count * 2, offset=offset + first * row_bytes)
        if values.nbytes < (stop - first) * row_bytes:
            raise InputError("it became shorter while it was being read; copy it again")
        return values.astype(dtype.newbyteorder("="), copy=False).reshape(-1, cell_count, 2)

    def read_centred(first: int, stop: int) -> Array:
        return (read_stored(first, stop) ^ np.uint32(2**31)).view(np.int32)

    # Counts near 2**31, as offset binary has them, would lose their low bits in float32.
    offset_binary = dtype.name == "uint32" and read_stored(0, 1).mean() > 2**30
    return Capture(name, radar, cell_count, segments, read_centred if offset_binary else read_stored, spans)


def write_capture(
    capture: Capture, path: str | Path, datatype: str | None = None, description: str = ""
) -> Path:
    """Write a capture with its labels as a SigMF pair, and return the path of the metadata file.

    Samples keep their type unless `datatype` says otherwise; an integer type must hold them exactly.
    """
    stem = re.sub(r"\.sigmf(-meta|-data)?$", "", str(path))
    datatype = datatype or datatype_of(next(capture.blocks(1)).iq.dtype)
    dtype = sample_type(datatype)
    with naming(stem + META), replacing(Path(stem + META)) as meta, replacing(Path(stem + DATA)) as data:
        for block in progress(capture.blocks(), "Writing", capture.pulse_count, lambda block: len(block.iq)):
            with np.errstate(all="ignore"):
                stored = np.ascontiguousarray(block.iq, dtype)
            if dtype.kind != "f" and not np.array_equal(stored, block.iq):
                raise InputError(f"{datatype} cannot hold these samples exactly; choose cf32_le")
            data.write(stored.data)
        document = metadata(capture.radar, capture.cell_count, datatype, capture.segments, capture.spans)
        document["global"]["core:description"] = description
        meta.write(json.dumps(document, indent=2).encode() + b"\n")
        meta.flush()  # a full disk must show before the data file is replaced
    return Path(stem + META)


def metadata(
    radar: Radar, cell_count: int, datatype: str, segments: Sequence[Segment], spans: Sequence[Span]
) -> dict[str, Any]:
    """The SigMF document for these segments stored back to back, their pulses renumbered from 0."""
    rows = np.cumsum([0, *(segment.pulse_count for segment in segments)])
    captures = []
    for row, segment in zip(rows.tolist(), segments, strict=False):
        entry: dict[str, Any] = {"core:sample_start": row}
        entry["core:global_index"] = segment.first_pulse - segments[0].first_pulse
        if radar.carrier_hz is not None:
            entry["core:frequency"] = radar.carrier_hz
        if radar.start_utc_s is not None:
            moment = datetime.fromtimestamp(radar.start_utc_s + segment.first_pulse / radar.prf_hz, UTC)
            entry["core:datetime"] = f"{moment:%Y-%m-%dT%H:%M:%S.%f}Z"
        captures.append(entry)
    edges = [pulse for s in segments for pulse in (s.first_pulse, s.first_pulse + s.pulse_count)]
    ends = [(span.first_pulse, span.first_pulse + span.pulse_count) for span in spans]
    stored = np.interp(ends, edges, rows.repeat(2)[1:-1]).round().astype(int).tolist() if ends else []
    annotations = [
        {"core:sample_start": first, "core:sample_count": stop - first, "core:label": span.label}
        | {"edgerad:cell": int(span.cell)}
        | ({"edgerad:cell_count": int(span.cell_count)} if span.cell_count > 1 else {})
        for (first, stop), span in sorted(zip(stored, spans, strict=True))
        if first < stop
    ]
    header = {
        "core:version": "1.2.5",
        "core:datatype": datatype,
        "core:sample_rate": radar.prf_hz,
        "core:num_channels": cell_count,
        "core:extensions": [{"name": "edgerad", "version": "1.0.0", "optional": True}],
        "edgerad:pulse_count": int(rows[-1]),
        **{
            f"edgerad:{name}": getattr(radar, name)
            for name in _RADAR_FIELDS
            if getattr(radar, name) is not None
        },
    }
    return {"global": header, "captures": captures, "annotations": annotations}


def _count(table: dict[str, Any], key: str, default: int, least: int = 0) -> int:
    value = table.get(key, default)
    if (
        isinstance(value, bool)
        or not isinstance(value, int | float)
        or not least <= value < 2**53
        or value % 1
    ):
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


def _segments(captures: list[dict[str, Any]], row_count: int) -> list[Segment]:
    rows = [_count(entry, "core:sample_start", 0) for entry in captures]
    segments: list[Segment] = []
    origin = _count(captures[0], "core:global_index", rows[0]) - rows[0]
    expected = 0
    for entry, (row, stop) in zip(captures, pairwise([0, *rows[1:], row_count]), strict=True):
        pulse = _count(entry, "core:global_index", origin + expected) - origin if segments else 0
        if stop < row or pulse < expected:
            raise InputError(
                "its capture segments run backwards or past its end; copy it again or correct them"
            )
        segments.append(Segment(row, pulse, stop - row))
        expected = pulse + stop - row
    return [segment for segment in segments if segment.pulse_count]


def _spans(annotations: list[dict[str, Any]], segments: list[Segment], cell_count: int) -> list[Span]:
    first_rows = np.array([segment.first_row for segment in segments])
    row_count = segments[-1].first_row + segments[-1].pulse_count

    def pulse_of(row: int) -> int:
        segment = segments[np.searchsorted(first_rows, row, "right") - 1]
        return segment.first_pulse + row - segment.first_row

    spans = []
    for note in annotations:
        label: Any = str(note.get("core:label", "")).strip().lower()
        if label not in LABELS and "edgerad:cell" not in note:
            continue  # another tool's note
        if label not in (*LABELS, "clutter"):
            raise InputError(f"a cell is labelled {note.get('core:label')!r}; use 'target' or 'affected'")
        if "edgerad:cell" not in note and cell_count > 1:
            raise InputError(f"a label '{label}' names no cell; add edgerad:cell, counting from 0")
        row = _count(note, "core:sample_start", 0)
        stop = row + _count(note, "core:sample_count", max(row_count - row, 1))
        if stop > row_count:
            raise InputError(
                f"a label ends at pulse {stop}, but there are {row_count}, so it is truncated or "
                "mislabelled; copy it again or correct the label"
            )
        if stop > row and label != "clutter":
            first, cells = pulse_of(row), _count(note, "edgerad:cell_count", 1, least=1)
            spans.append(
                Span(label, _count(note, "edgerad:cell", 0), first, pulse_of(stop - 1) + 1 - first, cells)
            )
    return spans


def _radar(header: dict[str, Any], first: dict[str, Any], options: ReadOptions) -> Radar:
    prf_hz = header.get("core:sample_rate", options.prf_hz)
    if prf_hz is None:
        raise InputError("it does not state its PRF (core:sample_rate); give --prf HZ")
    known = {name: header.get(f"edgerad:{name}") for name in _RADAR_FIELDS}
    radar = Radar(prf_hz, first.get("core:frequency") or None, **known)
    if "core:datetime" not in first:
        return radar
    moment = datetime.fromisoformat(first["core:datetime"])
    at_first_segment_s = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return replace(radar, start_utc_s=at_first_segment_s - _count(first, "core:sample_start", 0) / prf_hz)


SIGMF = Reader(
    "sigmf", "sea", "SigMF metadata and data", lambda path: path.suffix in (META, DATA), read_sigmf
)
