"""Recognises the same samples under another name or format, so that nothing is both trained and tested on."""

import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from edgerad.data.arrays import Array
from edgerad.data.capture import Capture
from edgerad.data.chips import Chip

_TELLING_ROWS = 128
_SAMPLED_CHIPS = 24


def chip_key(chip: Chip) -> str | None:
    """Equal for equal pixels. None for a blank chip, which is no copy of another blank one."""
    return _digest(chip.pixels)


def sampled_keys(chips: Sequence[Chip]) -> str:
    """The keys of a few chips from first to last, which are enough to know the set again."""
    places = np.unique(np.linspace(0, len(chips) - 1, _SAMPLED_CHIPS, dtype=int)).tolist()
    return " ".join(filter(None, (chip_key(chips[place]) for place in places)))


def stretch_of(capture: Capture) -> dict[str, Any]:
    """Which recording this is, by its first rows, and which of that recording's pulses."""
    stored = max((segment.first_row + segment.pulse_count for segment in capture.segments), default=0)
    recording = _digest(capture.read_rows(0, min(stored, _TELLING_ROWS))) if stored else None
    return {"recording": recording, "first_pulse": capture.first_pulse, "stop_pulse": capture.stop_pulse}


def share_pulses(one: dict[str, Any], other: dict[str, Any]) -> bool:
    """Whether two results of `stretch_of` overlap."""
    return (
        one["recording"] is not None
        and one["recording"] == other.get("recording")
        and max(one["first_pulse"], other["first_pulse"]) < min(one["stop_pulse"], other["stop_pulse"])
    )


def _digest(values: Array) -> str | None:
    if (values == values[:1]).all():
        return None
    return hashlib.sha256(np.ascontiguousarray(values, "<f8").data).hexdigest()[:16]
