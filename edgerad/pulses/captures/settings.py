"""The radar's settings among a file's named arrays. A number whose unit is in doubt is never used."""

import math
from typing import Any

import numpy as np

from edgerad.core import InputError
from edgerad.shared.containers.variables import Variables, number_in, values_in
from edgerad.shared.read_options import ReadOptions

LOWEST_SURE_PRF_HZ = 100  # a lower `prf` may be in kHz
LOWEST_SURE_STEP_M = 1  # a `range` that steps by less may be in km


def stated_radar(
    variables: Variables, pulse_count: int, cell_count: int, options: ReadOptions
) -> dict[str, Any]:
    """The arguments of `ReadOptions.radar` that these variables give."""
    stated: dict[str, Any] = {
        key: number_in(variables, key) for key in ("carrier_hz", "range_start_m", "range_step_m")
    }
    bearings = (values_in(variables, key, pulse_count) for key in ("azimuth", "azimuth_deg", "azimuth_angle"))
    stated["angles_deg"] = [angles for angles in bearings if angles is not None]
    return stated | {
        "prf_hz": _prf_hz(variables, options),
        "ranges_m": _ranges_m(variables, cell_count, options),
    }


def _prf_hz(variables: Variables, options: ReadOptions) -> float | None:
    if prf_hz := number_in(variables, "prf_hz"):
        return prf_hz
    prf, interval_s = number_in(variables, "prf"), number_in(variables, "pri_s")
    if prf and not 0 < prf < LOWEST_SURE_PRF_HZ:
        return prf
    if interval_s:
        return round(1 / interval_s, 6)
    if prf and not options.prf_hz:
        raise InputError(f"its prf, {prf:g}, may be in kHz or in Hz; give --prf {1000 * prf:g} or {prf:g}")
    return None


def _ranges_m(variables: Variables, cell_count: int, options: ReadOptions) -> Any:
    for key, metres in ("range_m", 1.0), ("range_km", 1000.0):
        if (ranges := values_in(variables, key, cell_count)) is not None:
            return metres * ranges
    ranges = values_in(variables, "range", cell_count)
    if ranges is None or cell_count < 2 or not np.isfinite(ranges).all():
        return None
    step = (ranges[-1] - ranges[0]) / (cell_count - 1)
    are_numbers = step == 1 and ranges[0] in (0, 1)
    if step <= 0 or (step >= LOWEST_SURE_STEP_M and not are_numbers):
        return ranges
    if (step_m := options.range_step_m or number_in(variables, "range_step_m")) is None:
        doubt = "may only number the cells" if are_numbers else f"may be in km, for {1000 * step:g} m,"
        raise InputError(f"its range steps by {step:g}, which {doubt} or be in m; give --range-step M")
    units = (unit for unit in (1, 1000) if math.isclose(unit * step, step_m, rel_tol=0.01))
    return next((unit * ranges for unit in units), None)
