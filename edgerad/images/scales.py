"""What the pixels of a SAR image are, and how they become magnitudes, for chips and scenes alike."""

import math

import numpy as np

from edgerad.core import Array
from edgerad.shared.read_options import Scale

AMPLITUDE_EXPONENTS = {"magnitude": 1.0, "power": 0.5, "quarter-power": 2.0}
RIM = 5  # the outer fifth of a chip, on every side, is taken to be ground
TRUE_DB = (0.4, 2.5)  # floats are true decibels if their speckle gives this many decibels to a unit
SPAN_DB = (20, 100)  # the limits of what a decibel picture is taken to span
MAGNITUDE_EXPONENTS = (0.7, 1.45)  # speckle that looks like magnitudes to such a power is left as it is
FEWEST_LEVELS = 24  # a target in power or decibels spans more grey levels; dark, bare ground does not
HIGHEST_DB = 130  # no product in decibels goes above this
DB_SPECKLE = 0.14  # neighbours in decibels differ by less than this share of their level, amplitudes by more
DB_SPREAD = 0.1  # a spread under this share of the level is one of decibels: amplitudes vary more
POWER_SEA = 0.03  # a sea below this in floats is backscatter in power; as an amplitude it would be -30 dB
LAW_SHARES = 0.001, 0.01, 0.1, 0.9  # where speckle must match Rayleigh's law
LAW_TOLERANCE = 0.12  # and how well


def has_data(pixels: Array, nodata: float | None, fills_from: float = -9999) -> Array:
    """False for the stated value, for NaN, for fills far below 0, and for 0 in all but a display picture."""
    valid = np.ones(pixels.shape, bool) if pixels.dtype == np.uint8 else pixels != 0
    if nodata is not None:
        valid &= pixels != nodata
    if pixels.dtype.kind in "fc":
        valid &= np.isfinite(pixels)
    if pixels.dtype.kind in "fi":
        valid &= pixels > fills_from
    return valid


def guess_scale(values: Array, *, calibrated: bool = False) -> Scale:
    """What pixels that state no scale are taken for. Only those that hold data are given, row by row.

    At any gain, only the sign tells. The level tells too where they may be `calibrated`, as a sea is.
    """
    if values.dtype.kind not in "fi":
        return "magnitude"
    # Noise may take some magnitudes below zero, never most.
    if np.count_nonzero(values < 0) > 0.75 * values.size:
        return "db"
    if not calibrated:
        return "magnitude"
    values = values.astype(float) if values.dtype.kind == "i" else values
    sea, median, highest, *levels = np.quantile(values, [0.25, 0.5, 1, *LAW_SHARES])
    if levels[0] < -1 and highest < HIGHEST_DB:  # removing the noise leaves only slightly negative powers
        return "db"
    may_be_db = 1 < highest < min(HIGHEST_DB, 4 * sea)
    if may_be_db and np.median(abs(np.diff(values, append=0))) < DB_SPECKLE * sea:
        return "db"
    law = [_rayleigh(share) / _rayleigh(0.5) for share in LAW_SHARES]
    for scale in ("magnitude", "power") if levels[0] > 0 else ():  # one look shows its scale at any level
        if np.allclose(np.divide(levels, median) ** AMPLITUDE_EXPONENTS[scale], law, LAW_TOLERANCE):
            return scale
    return "power" if sea < POWER_SEA else "magnitude"


def seem_decibels(low: Array, median: Array, high: Array) -> bool:
    """From a scene's blocks. Decibels are negative, or their speckle trails downwards or is slight."""
    if not np.isfinite(median).any():
        return False
    level, below, above = np.nanmedian([median, median - low, high - median], 1)
    return bool(level - below < -1 or (1 < level < HIGHEST_DB and above < max(below, DB_SPREAD * level)))


def likely_scales(pixels: Array) -> list[Scale]:
    """The scales that a chip's speckle allows. Magnitudes of speckle follow Rayleigh's law at any gain."""
    lowest, median, upper = np.quantile(_ground(np.nan_to_num(pixels.real.astype(float))), [0.2, 0.5, 0.9])
    if lowest < 0:
        return ["db"]
    if len(np.unique(pixels)) < FEWEST_LEVELS:
        return ["magnitude"]
    if not median:  # eight bits leave nothing of the ground's power, nor of decibels below their span
        return ["power", "db"] if upper else ["magnitude"]
    exponent = math.log(upper / median) / math.log(_rayleigh(0.9) / _rayleigh(0.5))
    if exponent < MAGNITUDE_EXPONENTS[0]:
        return ["magnitude", "quarter-power", "db"]  # averaged looks narrow the law too
    return ["magnitude", "power"] if exponent > MAGNITUDE_EXPONENTS[1] else ["magnitude"]


def to_magnitudes(pixels: Array, scale: str, db_step: float = 1, exponent: float = 1) -> Array:
    """New float32 magnitudes, raised to `exponent`. Where they are decibels, a unit is `db_step` of them."""
    with np.errstate(all="ignore"):  # of fills, which the caller knows
        values = (np.abs(pixels) if pixels.dtype.kind == "c" else pixels).astype(np.float32, order="C")
        if scale == "db":
            values *= np.float32(exponent * db_step * math.log(10) / 20)
            return np.exp(np.clip(values, -30, 40, out=values), out=values)
        if (exponent := exponent * AMPLITUDE_EXPONENTS[scale]) != 1 or scale != "magnitude":
            np.maximum(values, 0, out=values)
            values **= exponent
        return values


def chip_magnitudes(pixels: Array, scale: Scale) -> Array:
    """As `to_magnitudes`, for a chip of any gain, and whose decibels may be a picture of any span."""
    if scale != "db":
        return pixels if scale == "magnitude" else to_magnitudes(peak_of_one(pixels), scale)
    values = np.maximum(np.nan_to_num(pixels.astype(np.float32), nan=-1e30, posinf=-1e30), -1e30)
    return to_magnitudes(values - values.max(), scale, db_per_unit(values, pixels.dtype.kind != "f"))


def peak_of_one(pixels: Array) -> Array:
    """As float32, which not every gain fits. What is not finite counts as dark."""
    values = np.abs(pixels, dtype=np.result_type(pixels, np.float32))
    if not np.isfinite(peak := values.max()):
        peak = np.nan_to_num(values, copy=False, posinf=0).max()
    return (values / (peak or 1)).astype(np.float32, copy=False)


def db_per_unit(values: Array, whole_numbers: bool) -> float:
    """Decibels in one unit of `values`, from the ground's brighter pixels, as a picture clips the dark."""
    ground = np.sort(_ground(values))
    clipped = np.searchsorted(ground, ground[0], "right") / len(ground)
    lower = min(max(0.5, clipped + 0.02), 0.99)
    upper = 1 - (1 - lower) / 5
    spread = float(ground[int(upper * len(ground))] - ground[int(lower * len(ground))])
    span = float(values.max() - ground[len(ground) // 100]) or 1.0
    gain = 20 * math.log10(_rayleigh(upper) / _rayleigh(lower)) / spread if spread else 0
    if not whole_numbers and (TRUE_DB[0] < gain < TRUE_DB[1] or (span > SPAN_DB[0] and not spread)):
        return 1
    return min(max(gain * span, SPAN_DB[0]), SPAN_DB[1]) / span


def _ground(pixels: Array) -> Array:
    rows, columns = (-(-length // RIM) for length in pixels.shape)
    strips = pixels[:rows], pixels[-rows:], pixels[rows:-rows, :columns], pixels[rows:-rows, -columns:]
    return np.concatenate(strips, axis=None)


def _rayleigh(share: float) -> float:
    """The magnitude below which this share of speckle lies, at a mean power of one."""
    return math.sqrt(-math.log(1 - share))
