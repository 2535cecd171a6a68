"""Writes captures as SigMF."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from edgerad.core import Array, InputError, naming, progress, replacing
from edgerad.pulses.captures.datatypes import datatype_of, sample_type
from edgerad.pulses.captures.sigmf import DATA, META, RADAR_FIELDS, STATE
from edgerad.pulses.captures.sigmf_fields import EXTENSION
from edgerad.pulses.data.capture import Capture, Segment, Span
from edgerad.shared.radar import Radar


def write_capture(
    capture: Capture,
    path: str | Path,
    datatype: str | None = None,
    description: str = "",
    *,
    keep_numbers: bool = False,
    fields: Mapping[str, Any] | None = None,
) -> Path:
    """Write a capture with its labels as a SigMF pair, and return the path of the metadata file.

    Samples keep their type unless `datatype` says otherwise; an integer type must hold them exactly.
    Pulses are renumbered from 0, unless `keep_numbers`, which also keeps a clip's saved state.
    `fields` are added to the global ones.
    """
    stem = stem_of(path)
    if not capture.pulse_count:
        raise InputError(f"{capture.name}: it holds no pulses to write; choose a longer stretch")
    datatype = datatype or datatype_of(next(capture.blocks(1)).iq.dtype)
    dtype = sample_type(datatype)
    with naming(stem + META), replacing(Path(stem + META)) as meta, replacing(Path(stem + DATA)) as data:
        for block in progress(capture.blocks(), "Writing", capture.pulse_count, lambda block: len(block.iq)):
            with np.errstate(all="ignore"):
                stored = np.ascontiguousarray(block.iq, dtype)
            if stored.dtype != block.iq.dtype and not _holds(stored, block.iq):
                raise InputError(
                    f"{datatype} cannot hold these samples; choose {datatype_of(block.iq.dtype)}"
                )
            data.write(stored.data)
        layout = capture.radar, capture.cell_count, datatype, capture.segments, capture.spans
        document = metadata(*layout, keep_numbers=keep_numbers, radar_at=capture.radar_at)
        document["global"] |= {"core:description": description, **(fields or {})}
        if capture.origin or (capture.first_pulse and not keep_numbers):
            recording, cut_at = capture.whole()
            cut_at += 0 if keep_numbers else capture.first_pulse
            if recording:
                document["global"] |= {"edgerad:cut_from": recording, "edgerad:cut_at": cut_at}
        if keep_numbers and capture.state_path:
            document["global"]["edgerad:state"] = True
            with replacing(Path(stem + STATE)) as state:
                state.write(capture.state_path.read_bytes())
        meta.write(encoded(document))
        meta.flush()  # a full disk must show before the data file is replaced
    return Path(stem + META)


def metadata(
    radar: Radar,
    cell_count: int,
    datatype: str,
    segments: Sequence[Segment],
    spans: Sequence[Span],
    *,
    keep_numbers: bool = False,
    radar_at: Callable[[int], Radar] | None = None,
) -> dict[str, Any]:
    """The SigMF document for these segments stored back to back."""
    rows = np.cumsum([0, *(segment.pulse_count for segment in segments)])
    captures = []
    for row, segment in zip(rows.tolist(), segments, strict=False):
        entry: dict[str, Any] = {"core:sample_start": row}
        entry["core:global_index"] = int(segment.first_pulse - segments[0].first_pulse)
        own = radar_at(segment.first_pulse) if radar_at else radar
        if own.carrier_hz is not None:
            entry["core:frequency"] = own.carrier_hz
        if own.start_utc_s is not None:
            moment = datetime.fromtimestamp(own.start_utc_s + segment.first_pulse / radar.pulses_per_s, UTC)
            entry["core:datetime"] = f"{moment:%Y-%m-%dT%H:%M:%S.%f}Z"
        captures.append(entry)
    ends = [(span.first_pulse, span.first_pulse + span.pulse_count) for span in spans]
    stored = rows_of(ends, segments).tolist()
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
        "core:extensions": [dict(EXTENSION)],
        "edgerad:pulse_count": int(rows[-1]),
    }
    header |= {
        f"edgerad:{name}": value for name in RADAR_FIELDS if (value := getattr(radar, name)) is not None
    }
    if keep_numbers and segments[0].first_pulse:
        header["edgerad:first_pulse"] = int(segments[0].first_pulse)
    return {"global": header, "captures": captures, "annotations": annotations}


def copy_mark(original: Path) -> dict[str, Any]:
    """The global fields by which a recording says that it holds all of this file."""
    return {"edgerad:copy_of": original.name, "edgerad:copy_of_bytes": original.stat().st_size}


def stem_of(path: str | Path) -> str:
    """A SigMF pair's path without its endings."""
    return re.sub(r"\.sigmf(-meta|-data)?$", "", str(path))


def encoded(document: dict[str, Any]) -> bytes:
    return json.dumps(document, indent=2, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"


def rows_of(pulses: Sequence[Any], segments: Sequence[Segment]) -> Array:
    """For each pulse number, how many of these segments' pulses come before it."""
    edges = [pulse for s in segments for pulse in (s.first_pulse, s.first_pulse + s.pulse_count)]
    rows = np.cumsum([0, *(segment.pulse_count for segment in segments)]).repeat(2)[1:-1]
    return np.interp(np.asarray(pulses, np.float64), edges, rows).round().astype(int)


def _holds(stored: Array, given: Array) -> bool:
    """Integers must be exact. Floats may be rounded, but must not overflow."""
    if stored.dtype.kind == "f":
        return np.array_equal(np.isfinite(stored), np.isfinite(given))
    return np.array_equal(stored, given)
