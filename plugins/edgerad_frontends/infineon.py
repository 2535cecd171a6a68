"""Infineon's XENSIV BGT60 kits: `config.json`, and the `radar.npy` that their recorder puts beside it."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from edgerad import InputError
from edgerad_frontends.fmcw import Fmcw

_CONFIG = "config.json"


@dataclass(kw_only=True)
class Infineon(Fmcw):
    """Real beat samples, as (frame, receiver, chirp, sample). The stated band is the part that is sampled."""

    name = "infineon"

    @classmethod
    def description_of(cls, recording: Path) -> Path | None:
        if not recording.name.endswith("radar.npy"):
            return None
        config = recording.with_name(recording.name.removesuffix("radar.npy") + _CONFIG)
        return config if config.is_file() and b"fmcw_single_shape" in config.read_bytes() else None

    @classmethod
    def read_vendor_file(cls, path: Path) -> dict[str, Any] | None:
        if path.suffix.lower() != ".json":
            return None
        try:
            document = json.loads(path.read_bytes())
            return _options(document.get("device_config", document)["fmcw_single_shape"])
        except KeyError as error:
            raise InputError(f"it lacks {error}; give the {_CONFIG} of an Infineon FMCW recording") from error
        except (ValueError, TypeError, AttributeError, ArithmeticError, RecursionError) as error:
            raise InputError(f"it is not an Infineon {_CONFIG} ({error}); copy it again") from error


def _options(shape: dict[str, Any]) -> dict[str, Any]:
    start_hz, end_hz = shape["start_frequency_Hz"], shape["end_frequency_Hz"]
    samples, rate_hz = shape["num_samples_per_chirp"], shape["sample_rate_Hz"]
    # In time-division MIMO each transmitter's chirps are stored as further receivers.
    transmitters = len(shape["tx_antennas"]) if shape.get("mimo_mode") == "tdm" else 1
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
