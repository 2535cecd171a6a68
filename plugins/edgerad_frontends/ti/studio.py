"""Reads the settings that TI's mmWave Studio exports as JSON, which are a `.cfg`'s under other names."""

from collections import defaultdict
from typing import Any

from edgerad import InputError
from edgerad_frontends.ti.config import PHASE_CODED, Commands, options_of

# The keys of each command's numbers, in the order of a .cfg.
_PROFILE = (
    "profileId startFreqConst_GHz idleTimeConst_usec adcStartTimeConst_usec rampEndTime_usec "
    "txOutPowerBackoffCode txPhaseShifter freqSlopeConst_MHz_usec txStartTime_usec numAdcSamples "
    "digOutSampleRate"
)
_CHIRP = (
    "chirpStartIdx chirpEndIdx profileId startFreqVar_MHz freqSlopeVar_KHz_usec idleTimeVar_usec "
    "adcStartTimeVar_usec txEnable"
)
_FRAME = "chirpStartIdx chirpEndIdx numLoops numFrames framePeriodicity_msec"
_PHASE_CODES = (
    ("rlBpmChirps", "rlBpmChirpCfg_t", "constBpmVal"),
    ("rlRfPhaseShiftCfgs", "rlRfPhaseShiftCfg_t", "tx0PhaseShift tx1PhaseShift tx2PhaseShift"),
)


def read_studio(document: dict[str, Any]) -> dict[str, Any]:
    """The options of the preprocessor `ti-mmwave`."""
    device, *others = document["mmWaveDevices"]
    chip, capture = device["rfConfig"], device["rawDataCaptureConfig"]
    if others:
        raise InputError("it sets up a cascade of chips, which is not read; record one chip with a DCA1000")
    if chip["waveformType"] not in ("legacyFrameChirp", "singleFrameChirp"):
        raise InputError("it asks for sub-frames or a continuous wave; record with a plain frame")
    if _numbers(capture["rlDevDataPathCfg_t"], "transferFmtPkt0") != [1]:
        raise InputError("its stream holds more than samples; record with packet 0 as ADC_ONLY")
    for name, table, keys in _PHASE_CODES:
        if any(any(_numbers(each[table], keys)) for each in chip.get(name, ())):
            raise InputError(PHASE_CODED.format(name))
    commands: Commands = defaultdict(
        list,
        channelCfg=[_numbers(chip["rlChanCfg_t"], "rxChannelEn")],
        adcCfg=[_numbers(chip["rlAdcOutCfg_t"]["fmt"], "b2AdcBits b2AdcOutFmt")],
        adcbufCfg=[[0, *_numbers(capture["rlDevDataFmtCfg_t"], "iqSwapSel chInterleave"), 1]],
        profileCfg=[_numbers(each["rlProfileCfg_t"], _PROFILE) for each in chip["rlProfiles"]],
        chirpCfg=[_numbers(each["rlChirpCfg_t"], _CHIRP) for each in chip["rlChirps"]],
        frameCfg=[_numbers(chip["rlFrameCfg_t"], _FRAME)],
    )
    return options_of(commands, round)  # Studio states the chip's own slope, to three decimals


def _numbers(table: dict[str, Any], keys: str) -> list[float]:
    """Masks are text, such as "0xF"."""
    return [int(table[key], 0) if isinstance(table[key], str) else float(table[key]) for key in keys.split()]
