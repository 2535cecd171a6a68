"""What `edgerad inspect` says of captures."""

from contextlib import suppress
from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from edgerad.core import log
from edgerad.pulses.captures.finding import find_captures, open_capture, open_raw_file, recording_at
from edgerad.pulses.data.capture import Capture
from edgerad.pulses.raw.captures import RawCapture
from edgerad.pulses.windowing.rates import aliasing
from edgerad.shared.read_options import NoPrfError, ReadOptions

_NEEDS_PRF = ("prf_hz", "duration_s", "start_utc", "start_s", "stop_s")


def describe(path: Path, options: ReadOptions) -> dict[str, Any]:
    if (path := recording_at(path)).is_dir():
        files = find_captures(path, options)
        with suppress(NoPrfError):
            open_capture(files[0], options)  # the first file tells, as .npy and .mat can hold anything
        return {"kind": "captures", "captures": [{"file": str(file)} for file in files]}
    if raw := open_raw_file(path, options):
        return describe_raw(raw)
    try:
        return describe_capture(open_capture(path, options))
    except NoPrfError as error:
        log.warning("%s to use it", error)
        return describe_capture(open_capture(path, replace(options, prf_hz=1)), knows_prf=False)


def describe_raw(raw: RawCapture) -> dict[str, Any]:
    """The cells that the samples give, and all that looks wrong, even what `infer` would refuse."""
    radar, preprocessor = raw.capture.radar, raw.preprocessor
    wrong = [finding.text for finding in raw.findings] + list(filter(None, [aliasing(radar)]))
    return describe_capture(raw.capture) | {
        "kind": "raw samples",
        "samples": preprocessor.datatype,
        "waveform": preprocessor.name,
        "range_stop_m": float(radar.range_m(np.array(raw.capture.cell_count - 1))),
        "max_speed_m_s": radar.max_speed_m_s,
        "looks_wrong": [{"finding": text} for text in wrong],
    }


def describe_capture(capture: Capture, *, knows_prf: bool = True) -> dict[str, Any]:
    """Everything but the samples' values, so that it takes no longer for a large capture."""
    radar = asdict(capture.radar)
    start_utc_s, span = radar.pop("start_utc_s"), capture.stop_pulse - capture.first_pulse
    radar = {key: value for key, value in radar.items() if value or not key.startswith("burst")}
    first_s = capture.first_pulse / capture.radar.pulses_per_s
    start_utc = None if start_utc_s is None else datetime.fromtimestamp(start_utc_s + first_s, UTC)
    description = {
        "kind": "capture",
        "pulses": capture.pulse_count,
        "cells": capture.cell_count,
        "samples": str(next(capture.blocks(1)).iq.dtype),
        "duration_s": span / capture.radar.pulses_per_s,
        "first_pulse": capture.first_pulse,
        "gaps": len(capture.segments) - 1,
        "pulses_in_gaps": span - capture.pulse_count,
        **radar,
        "start_utc": start_utc and start_utc.isoformat(),
        "labels": label_rows(capture),
    }
    if not knows_prf:
        for part in (description, *description["labels"]):
            part.update(dict.fromkeys(part.keys() & _NEEDS_PRF))
    return description


def label_rows(capture: Capture) -> list[dict[str, Any]]:
    return [
        {
            "label": span.label,
            "first_cell": span.cell,
            "last_cell": span.cell + span.cell_count - 1,
            "start_s": span.first_pulse / capture.radar.pulses_per_s,
            "stop_s": (span.first_pulse + span.pulse_count) / capture.radar.pulses_per_s,
            "first_pulse": span.first_pulse,
            "pulses": span.pulse_count,
        }
        for span in sorted(capture.spans, key=lambda span: (span.first_pulse, span.cell))
        if span.label != "lost"
    ]
