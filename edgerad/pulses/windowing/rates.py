"""Which radars a model serves, and how its windows are fitted to their PRF and their bursts."""

import math
from typing import Any

from edgerad.core import Extractor, InputError
from edgerad.pulses.data.samples import RAW_REMEDY
from edgerad.pulses.data.windows import MAX_WINDOW, MIN_WINDOW
from edgerad.pulses.options import needs_of
from edgerad.shared.radar import Radar

NEAR_RATIO = 4.0  # within this of the model's PRF, windows keep their length in pulses
LOWEST_PRF_HZ, HIGHEST_PRF_HZ = 100.0, 100_000.0  # for a model that is not bound to a PRF
_CONVERTER_HZ, _MOST_RECEIVERS = 20_000.0, 4  # faster, with no more cells, suggests raw samples
_SEA_SPEED_M_S = 2.5  # where speeds alias below this, the sea's own echoes take half of the spectrum or more


def fitted_window(length: int, hop: int, model_prf_hz: float, radar: Radar) -> tuple[int, int]:
    """A window's length and hop for this radar: one burst, or about the time that they took in training."""
    if radar.burst_pulses:
        return radar.burst_pulses, radar.burst_pulses
    ratio = radar.prf_hz / model_prf_hz
    if 1 / NEAR_RATIO <= ratio <= NEAR_RATIO:
        return length, hop
    scale = min(max(2.0 ** round(math.log2(ratio)), MIN_WINDOW / length), MAX_WINDOW // length)
    return round(length * scale), max(round(hop * scale), 1)


def check_radar(
    extractor: Extractor[Any], model_prf_hz: float, length: int, radar: Radar, cell_count: int
) -> None:
    """Refuse pulses whose features would not mean what they meant in training."""
    if radar.prf_hz > _CONVERTER_HZ and cell_count <= _MOST_RECEIVERS and radar.range_step_m is None:
        raise InputError(
            f"its {radar.prf_hz:.7g} samples a second look like a converter's rate and not a PRF; "
            f"{RAW_REMEDY}, and if they are range cells, give --range-step"
        )
    needs = needs_of(extractor)
    ratio, any_rate = radar.prf_hz / model_prf_hz, math.isinf(needs.prf_ratio)
    if not 1 / needs.prf_ratio <= ratio <= needs.prf_ratio:
        raise InputError(
            f"its PRF is {radar.prf_hz:g} Hz, but the model is for {model_prf_hz:g} Hz; "
            "train a model on captures of this PRF alone"
        )
    if not (LOWEST_PRF_HZ <= radar.prf_hz <= HIGHEST_PRF_HZ or 1 / NEAR_RATIO <= ratio <= NEAR_RATIO):
        raise InputError(
            f"its PRF is {radar.prf_hz:g} Hz, outside {LOWEST_PRF_HZ:g} to {HIGHEST_PRF_HZ:g} Hz; "
            f"correct it, or {RAW_REMEDY}"
        )
    if (burst := radar.burst_pulses) and not MIN_WINDOW <= burst <= MAX_WINDOW:
        raise InputError(f"its bursts have {burst} pulses; send {MIN_WINDOW} to {MAX_WINDOW} in each")
    if burst and burst != length and not any_rate:
        raise InputError(
            f"its bursts have {burst} pulses, but the model's windows have {length}; "
            f"train with --window {burst}"
        )
    if cell_count < needs.min_cells:
        raise InputError(
            f"it has too few range cells ({cell_count}), as the extractor {extractor.name} compares each "
            f"cell with its neighbours; give a capture of {needs.min_cells} cells or more"
        )


def aliasing(radar: Radar) -> str | None:
    """What to tell the user of a radar whose speeds alias too much to be of use."""
    if radar.max_speed_m_s is None or radar.max_speed_m_s >= _SEA_SPEED_M_S:
        return None
    return (
        f"speeds over {radar.max_speed_m_s:.2g} m/s alias at this PRF and carrier, so the sea hides many "
        "moving targets, and doppler_m_s is not their speed; "
        f"raise the PRF to {radar.prf_hz * _SEA_SPEED_M_S / radar.max_speed_m_s:.0f} Hz or more"
    )
