"""Reads the `.cfg` that sets up a TI mmWave chip: the commands of the mmWave SDK's demo, one to a line."""

import re
from collections import defaultdict
from typing import Any

from edgerad import InputError

# The commands that matter, and the fewest numbers that each has.
_LENGTHS = {
    "channelCfg": 2,
    "adcCfg": 2,
    "adcbufCfg": 4,
    "profileCfg": 11,
    "chirpCfg": 8,
    "frameCfg": 5,
    "lvdsStreamCfg": 3,
    "dfeDataOutputMode": 1,
}
_MOST_CHIRPS = 512
Commands = dict[str, list[list[float]]]


def read_config(text: str) -> dict[str, Any]:
    """The options of the preprocessor `ti-mmwave`."""
    commands = _commands(text)
    if any(mode[0] != 1 for mode in commands["dfeDataOutputMode"]):
        raise InputError("it asks for sub-frames or a continuous wave; use dfeDataOutputMode 1 and frameCfg")
    if any(stream[1] or stream[2] not in (0, 1) for stream in commands["lvdsStreamCfg"]):
        raise InputError("its stream holds more than samples; record with: lvdsStreamCfg -1 0 1 0")
    first, last, loops, _, period_ms = _last(commands, "frameCfg")[:5]
    profile, masks = _chirps(commands, int(first), int(last))
    _, start_ghz, idle_us, adc_start_us, ramp_us, _, _, slope_mhz_us, _, samples, rate_ksps = profile[:11]
    if min(idle_us + ramp_us, rate_ksps, abs(slope_mhz_us)) <= 0:
        raise InputError("its profileCfg has no ramp, slope or sample rate; correct that line")
    (bits, output), receiver_mask = _last(commands, "adcCfg")[:2], int(_last(commands, "channelCfg")[0])
    # Counted from the end, since version 1 of the SDK has no sub-frame number in front.
    _, q_first, by_receiver, _ = commands["adcbufCfg"][-1][-4:] if commands["adcbufCfg"] else [0, 0, 1, 1]
    sampled_us, turns = 1e3 * samples / rate_ksps, len(masks) if len(set(masks)) > 1 else 1
    options = {
        "carrier_hz": 1e9 * start_ghz + 1e6 * slope_mhz_us * (adc_start_us + sampled_us / 2),
        "bandwidth_hz": 1e6 * abs(slope_mhz_us) * sampled_us,
        "duration_s": 1e-6 * sampled_us,
        "sweep": "up" if slope_mhz_us > 0 else "down",
        "sample_rate_hz": 1e3 * rate_ksps,
        "samples_per_pulse": int(samples),
        "prf_hz": 1e6 / (turns * (idle_us + ramp_us)),
        "burst_pulses": int(loops) * len(masks) // turns,
        "burst_period_s": 1e-3 * period_ms,
        "receivers": receiver_mask.bit_count(),
        "receiver_mask": receiver_mask,
        "transmitters": turns,
        "datatype": "ci16_le" if output else "ri16_le",
        "adc_bits": 12 + 2 * int(bits),
        "image_band": output == 2,
        "swap_iq": bool(q_first and output),
    }
    return options | ({} if by_receiver else {"lanes": 4})


def _commands(text: str) -> Commands:
    commands: Commands = defaultdict(list)
    for number, line in enumerate(text.splitlines(), 1):
        name, *words = re.split("[%#]|//", line)[0].split() or [""]
        if name in _LENGTHS:
            are_numbers = all(re.fullmatch(r"[-+]?\d{1,9}(\.\d*)?", word) for word in words)
            if len(words) < _LENGTHS[name] or not are_numbers:
                raise InputError(
                    f"line {number} is not {name} with {_LENGTHS[name]} numbers or more; correct it"
                )
            commands[name].append([float(word) for word in words])
    return commands


def _last(commands: Commands, name: str) -> list[float]:
    if not commands[name]:
        raise InputError(f"it has no {name} line; give the .cfg that was sent to the chip")
    return commands[name][-1]


def _chirps(commands: Commands, first: int, last: int) -> tuple[list[float], list[float]]:
    """The one profile of a loop's chirps, and each chirp's mask of transmitters."""
    _last(commands, "profileCfg")
    chirps = [
        next((chirp for chirp in reversed(commands["chirpCfg"]) if chirp[0] <= index <= chirp[1]), None)
        for index in range(first, min(last, first + _MOST_CHIRPS) + 1)
    ]
    defined = [chirp for chirp in chirps if chirp]
    profiles = {profile[0]: profile for profile in commands["profileCfg"]}
    if not defined or len(defined) < len(chirps) or defined[0][2] not in profiles:
        raise InputError(f"frameCfg uses chirps {first} to {last}; give each a chirpCfg and a profileCfg")
    if any(chirp[2] != defined[0][2] or any(chirp[3:7]) for chirp in defined):
        raise InputError("its chirps differ in more than their transmitters; use one profile, unvaried")
    return profiles[defined[0][2]], [chirp[7] for chirp in defined]
