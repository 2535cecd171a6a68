"""Reads the `.cfg` that sets up a TI mmWave chip: the commands of the mmWave SDK's demo, one to a line."""

import math
import re
from collections import defaultdict
from collections.abc import Callable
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
    "bpmCfg": 3,
    "ddmPhaseShiftAntOrder": 1,
    "chirpComnCfg": 1,
}
_MOST_CHIRPS, _FEWEST_IN_BURST = 512, 16
PHASE_CODED = (
    "{} turns on phase-coded MIMO, which is not read; record with it off, and one transmitter a chirp"
)
Commands = dict[str, list[list[float]]]


def read_config(text: str) -> dict[str, Any]:
    """The options of the preprocessor `ti-mmwave`."""
    commands = _commands(text)
    if commands["chirpComnCfg"]:
        raise InputError("it is for a low-power chip (chirpComnCfg); describe the radar in a TOML file")
    if any(mode[0] != 1 for mode in commands["dfeDataOutputMode"]):
        raise InputError("it asks for sub-frames or a continuous wave; use dfeDataOutputMode 1 and frameCfg")
    if any(stream[1] or stream[2] not in (0, 1) for stream in commands["lvdsStreamCfg"]):
        raise InputError("its stream holds more than samples; record with: lvdsStreamCfg -1 0 1 0")
    if commands["bpmCfg"] and commands["bpmCfg"][-1][-3]:
        raise InputError(PHASE_CODED.format("bpmCfg"))
    if commands["ddmPhaseShiftAntOrder"]:
        raise InputError(PHASE_CODED.format("ddmPhaseShiftAntOrder"))
    return options_of(commands, math.trunc)


def options_of(commands: Commands, whole_steps: Callable[[float], int]) -> dict[str, Any]:
    """`whole_steps` is how the tool that sent these commands fits a slope to the chip's steps."""
    frame = _last(commands, "frameCfg")
    period_ms = frame[max(len(frame) - 3, 4)]  # the AWR2944 states the samples before it
    profile, masks = _chirps(commands, int(frame[0]), int(frame[1]))
    _, start_ghz, idle_us, adc_start_us, ramp_us, _, _, slope_mhz_us, _, samples, rate_ksps = profile[:11]
    step_mhz_us = (2.7 if start_ghz < 70 else 3.6) * 900e3 / 2**26  # of the 60 and the 77 GHz chips
    slope_mhz_us = step_mhz_us * whole_steps(slope_mhz_us / step_mhz_us)
    if min(idle_us + ramp_us, rate_ksps, abs(slope_mhz_us)) <= 0:
        raise InputError("its profileCfg has no ramp, slope or sample rate; correct that line")
    (bits, output), receiver_mask = _last(commands, "adcCfg")[:2], int(_last(commands, "channelCfg")[0])
    # Counted from the end, since version 1 of the SDK has no sub-frame number in front.
    _, q_first, by_receiver, _ = commands["adcbufCfg"][-1][-4:] if commands["adcbufCfg"] else [0, 0, 1, 1]
    sampled_us, turns = 1e3 * samples / rate_ksps, _turns(masks, int(frame[2]))
    options = {
        "carrier_hz": 1e9 * start_ghz + 1e6 * slope_mhz_us * (adc_start_us + sampled_us / 2),
        "bandwidth_hz": 1e6 * abs(slope_mhz_us) * sampled_us,
        "duration_s": 1e-6 * sampled_us,
        "sweep": "up" if slope_mhz_us > 0 else "down",
        "sample_rate_hz": 1e3 * rate_ksps,
        "samples_per_pulse": int(samples),
        "prf_hz": 1e6 / (turns * (idle_us + ramp_us)),
        "burst_pulses": int(frame[2]) * len(masks) // turns,
        "burst_period_s": 1e-3 * period_ms,
        "receivers": receiver_mask.bit_count(),
        "receiver_mask": receiver_mask,
        "transmitters": turns,
        "datatype": "ci16_le" if output else "ri16_le",
        "adc_bits": 12 + 2 * int(bits),
        "image_band": output == 2,
        "swap_iq": True if q_first and output else None,
    }
    return options | ({} if by_receiver else {"lanes": 4})


def _turns(masks: list[float], loops: int) -> int:
    """The chirps after which the transmitters repeat. A frame of one short loop gives one pulse."""
    if loops == 1 and len(masks) < _FEWEST_IN_BURST:
        return len(masks)
    return next(count for count in range(1, len(masks) + 1) if masks == masks[count:] + masks[:count])


def _commands(text: str) -> Commands:
    commands: Commands = defaultdict(list)
    for number, line in enumerate(text.splitlines(), 1):
        name, *words = re.split("[%#]|//", line)[0].split() or [""]
        if name in _LENGTHS:
            are_numbers = all(re.fullmatch(r"[-+]?(\d{1,9}(\.\d*)?|\.\d+)", word) for word in words)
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
