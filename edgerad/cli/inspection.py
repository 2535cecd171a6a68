"""What `edgerad inspect` says of a model, a capture or chips: plain data, and its readable form."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from edgerad.data.capture import Capture
from edgerad.data.chips import Chip
from edgerad.errors import EdgeradError, ModelError
from edgerad.model import modelfile
from edgerad.model.loading import Model
from edgerad.model.scorer import OnnxScorer
from edgerad.sources import ChipEntry, reader_for
from edgerad.support.text import printable

Description = dict[str, Any]

LONGEST_LIST = 12
_NEEDS_PRF = ("prf_hz", "duration_s", "start_utc", "start_s", "stop_s")


def describe_model(path: Path) -> Description:
    """A model's header, and the `problem` that keeps it from running here, if there is one."""
    content = modelfile.read_bytes(path)
    digest = modelfile.verified_digest(content)
    try:
        header, problem = Model(content).header, None
    except EdgeradError as error:
        header, problem = _header_alone(content), str(error)
    model_id = f"{header.get('recipe')}@{digest[:8]}"
    return {
        "kind": "model",
        "id": model_id,
        "bytes": len(content),
        "sha256": digest,
        "problem": problem,
    } | header


def _header_alone(content: bytes) -> Description:
    try:
        return dict(json.loads(OnnxScorer(content).metadata[modelfile.HEADER_KEY]))
    except (KeyError, TypeError, ValueError) as error:
        raise ModelError("its description cannot be read; train it again") from error


def describe_capture(capture: Capture, *, knows_prf: bool = True) -> Description:
    """Everything but the samples' values, so that it takes no longer for a large capture."""
    radar = asdict(capture.radar)
    start_utc_s, span = radar.pop("start_utc_s"), capture.stop_pulse - capture.first_pulse
    first_s = capture.first_pulse / capture.radar.prf_hz
    description = {
        "kind": "capture",
        "pulses": capture.pulse_count,
        "cells": capture.cell_count,
        "samples": str(next(capture.blocks(1)).iq.dtype),
        "duration_s": span / capture.radar.prf_hz,
        "first_pulse": capture.first_pulse,
        "gaps": len(capture.segments) - 1,
        "pulses_in_gaps": span - capture.pulse_count,
        **radar,
        "start_utc": None
        if start_utc_s is None
        else datetime.fromtimestamp(start_utc_s + first_s, UTC).isoformat(),
        "labels": label_rows(capture),
    }
    if not knows_prf:
        for part in (description, *description["labels"]):
            part.update(dict.fromkeys(part.keys() & _NEEDS_PRF))
    return description


def label_rows(capture: Capture) -> list[Description]:
    return [
        {
            "label": span.label,
            "first_cell": span.cell,
            "last_cell": span.cell + span.cell_count - 1,
            "start_s": span.first_pulse / capture.radar.prf_hz,
            "stop_s": (span.first_pulse + span.pulse_count) / capture.radar.prf_hz,
            "first_pulse": span.first_pulse,
            "pulses": span.pulse_count,
        }
        for span in sorted(capture.spans, key=lambda span: (span.first_pulse, span.cell))
        if span.label != "lost"
    ]


def describe_chip(chip: Chip, path: Path) -> Description:
    reader = reader_for(path)
    return {
        "kind": "chip",
        "rows": chip.pixels.shape[0],
        "columns": chip.pixels.shape[1],
        "pixels": str(chip.pixels.dtype),
        "lowest": float(chip.pixels.min()),
        "highest": float(chip.pixels.max()),
        "pixel_spacing_m": chip.pixel_spacing_m,
        "depression_deg": chip.depression_deg,
    } | ({"header": dict(reader.header(path))} if reader and reader.header else {})


def describe_chips(entries: Sequence[ChipEntry]) -> Description:
    """How a folder or a list would be read."""
    classes = Counter(entry.label for entry in entries if entry.label is not None)
    return {
        "kind": "chips",
        "chips": len(entries),
        "missing": sum(not entry.path.is_file() for entry in entries),
        "unlabelled": len(entries) - classes.total(),
        "classes": dict(sorted(classes.items())),
    }


def readable(description: Mapping[str, Any], indent: str = "") -> Iterator[str]:
    """Lines of names and values. Long lists are cut short."""
    width = max((len(printable(key)) for key in description), default=0)
    for key, value in description.items():
        name = indent + printable(key)
        if value and isinstance(value, dict):
            yield name
            yield from readable(value, indent + "  ")
        elif value and isinstance(value, list) and all(isinstance(row, dict) for row in value):
            yield name
            yield from (f"{indent}  {line}" for line in table(value[:LONGEST_LIST]))
            if len(value) > LONGEST_LIST:
                yield f"{indent}  and {len(value) - LONGEST_LIST} more"
        else:
            yield f"{name:<{len(indent) + width}}  {_shown(value)}"


def table(rows: Sequence[Mapping[str, Any]]) -> list[str]:
    names = list(dict.fromkeys(name for row in rows for name in row))
    columns = [[printable(name), *(_shown(row.get(name)) for row in rows)] for name in names]
    widths = [max(map(len, column)) for column in columns]
    return ["  ".join(map(str.ljust, line, widths)).rstrip() for line in zip(*columns, strict=True)]


def _shown(value: Any) -> str:
    if value is None or value in ([], {}):
        return "-"
    if isinstance(value, list):
        if len(value) > LONGEST_LIST and not isinstance(value[0], str):
            return (
                f"{len(value)} values"
                if isinstance(value[0], list)
                else f"{len(value)} values, {_shown(value[0])} to {_shown(value[-1])}"
            )
        return ", ".join(f"[{_shown(item)}]" if isinstance(item, list) else _shown(item) for item in value)
    return f"{value:.7g}" if isinstance(value, float) else printable(str(value))
