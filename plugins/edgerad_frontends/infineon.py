"""Infineon's XENSIV BGT60 kits: `config.json`, and the `radar.npy` that their recorder puts beside it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from edgerad_frontends.fmcw import Fmcw
from edgerad_frontends.vendor_json import read_json

_CONFIG, _SHAPE = "config.json", "fmcw_single_shape"
_USUAL_RATE_HZ = 1e6  # what the SDK takes where an older file states none


@dataclass(kw_only=True)
class Infineon(Fmcw):
    """Real beat samples, as (frame, receiver, chirp, sample). The stated band is the part that is sampled."""

    name = "infineon"
    companions = ("*temperature.npy", "*timestamp*.csv")

    @classmethod
    def description_of(cls, recording: Path) -> Path | None:
        if not recording.name.endswith("radar.npy"):
            return None
        config = recording.with_name(recording.name.removesuffix("radar.npy") + _CONFIG)
        return config if config.is_file() and _SHAPE.encode() in config.read_bytes() else None

    @classmethod
    def read_vendor_file(cls, path: Path) -> dict[str, Any] | None:
        return read_json(path, _SHAPE, _options, f"the {_CONFIG} of an Infineon FMCW recording")


def _options(document: dict[str, Any]) -> dict[str, Any]:
    shape = document.get("device_config", document)[_SHAPE]
    start_hz = shape.get("start_frequency_Hz") or shape["lower_frequency_Hz"]
    end_hz = shape.get("end_frequency_Hz") or shape["upper_frequency_Hz"]
    samples, rate_hz = shape["num_samples_per_chirp"], shape.get("sample_rate_Hz", _USUAL_RATE_HZ)
    # In time-division MIMO each transmitter's chirps are stored as further receivers.
    transmitters = 2 if shape.get("mimo_mode") in ("tdm", 1) else 1
    return {
        "carrier_hz": (start_hz + end_hz) / 2,
        "bandwidth_hz": abs(end_hz - start_hz),
        "sweep": "up" if end_hz > start_hz else "down",
        "duration_s": samples / rate_hz,
        "sample_rate_hz": rate_hz,
        "samples_per_pulse": samples,
        "prf_hz": 1 / shape["chirp_repetition_time_s"],
        "burst_pulses": shape["num_chirps_per_frame"],
        "burst_period_s": shape["frame_repetition_time_s"],
        "receivers": len(shape["rx_antennas"]) * transmitters,
        "axes": ("burst", "receiver", "pulse", "sample"),
        "datatype": "rf32_le",  # what the SDK gives live; a recording states its own
    }
