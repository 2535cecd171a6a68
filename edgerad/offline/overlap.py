"""Recognises the same samples under another name or format, so that nothing is both trained and tested on."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from edgerad.data.arrays import digest_of
from edgerad.data.capture import Capture
from edgerad.data.chips import Chip

_SAMPLED_CHIPS = 24  # training chips whose digests a model keeps, so that `eval` can warn of them


def chip_key(chip: Chip) -> str | None:
    """Equal for equal pixels. None for a blank chip, which is no copy of another blank one."""
    return digest_of(chip.pixels)


def sampled_keys(chips: Sequence[Chip]) -> str:
    """The keys of a few chips from first to last, which are enough to know the set again."""
    places = np.unique(np.linspace(0, len(chips) - 1, _SAMPLED_CHIPS, dtype=int)).tolist()
    return " ".join(filter(None, (chip_key(chips[place]) for place in places)))


def stretch_of(capture: Capture) -> dict[str, Any]:
    """Which recording this is, by its first rows, and which of that recording's pulses."""
    recording, shift = capture.whole()
    first_pulse, stop_pulse = capture.first_pulse + shift, capture.stop_pulse + shift
    return {"recording": recording, "first_pulse": first_pulse, "stop_pulse": stop_pulse}


def share_pulses(one: dict[str, Any], other: dict[str, Any]) -> bool:
    """Whether two results of `stretch_of` overlap."""
    return (
        one["recording"] is not None
        and one["recording"] == other.get("recording")
        and max(one["first_pulse"], other["first_pulse"]) < min(one["stop_pulse"], other["stop_pulse"])
    )
