"""Recognises the same samples under another name or format, so that nothing is both trained and tested on."""

from typing import Any

from edgerad.pulses.data.capture import Capture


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
