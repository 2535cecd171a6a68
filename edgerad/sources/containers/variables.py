"""Finds the capture or the chip among a file's named arrays, for NumPy, MATLAB and HDF5 files alike."""

import logging
import math
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from edgerad.data.arrays import Array
from edgerad.data.capture import Capture, Segment
from edgerad.data.chips import Chip
from edgerad.data.pulses import MAX_CELLS
from edgerad.errors import InputError
from edgerad.roles.reader import Reader, ReadOptions, StrayFileError, WrongTaskError, named, wrong_task
from edgerad.sources.captures.polarisation import choose_polarisation
from edgerad.sources.chips.pixels import check_size, magnitudes
from edgerad.sources.containers.arrays import Variable, interleaved, joined

log = logging.getLogger("edgerad")

Variables = Mapping[str, Variable]

MIN_SIDE = 16  # anything shorter in every direction is a setting, not samples
USUAL_WINDOW = 128
CLEAR_RATIO = 32
_PULSES_DOWN = re.compile(r"Cdata|amplitude_complex(_T\d)?")  # CSIR and SDRDSP are (pulse, range)
_POLARISATION = re.compile(r"(?:^I?|[._])([hv]{2})(?:$|[._])", re.IGNORECASE)
_PAIRS = ((r"^I(?=_?[hv]{2}$)", "Q"), (r"(?<![a-z])I$", "Q"), (r"(?<![a-z])real$", "imag"))
_SDRDSP_HEADER_WORDS, _SDRDSP_PRF_COLUMN = 48, 25


def readers(
    name: str, description: str, suffixes: tuple[str, ...], list_variables: Callable[[Path], Variables]
) -> tuple[Reader, Reader]:
    """The capture reader and the chip reader for a format of named arrays."""

    def read_capture(path: Path, options: ReadOptions) -> Capture:
        return capture_from(path, list_variables(path), options)

    def read_chip(path: Path, options: ReadOptions) -> Chip:
        return chip_from(list_variables(path))

    return (
        Reader(name, "sea", f"{description}: a complex matrix, or I and Q", named(*suffixes), read_capture),
        Reader(f"{name}-chip", "sar", f"{description}: a real or complex image", named(*suffixes), read_chip),
    )


def capture_from(path: Path, variables: Variables, options: ReadOptions) -> Capture:
    if "complex_img" in variables and not options.variable:
        raise wrong_task("sar")
    name, samples = _choose_samples(path, variables, options)
    shape = samples.shape if samples.is_complex else _without_iq_axis(name, samples.shape)
    if len(shape) > 2 or not math.prod(shape) or not shape:
        raise InputError(f"{name} has the shape {samples.shape}; save one (pulse, cell) matrix of samples")
    iq_first = not samples.is_complex and samples.shape[-1] != 2
    axis = _pulse_axis(name, shape, options)
    pulse_count, cell_count = shape[axis], math.prod(shape) // shape[axis]
    if cell_count > MAX_CELLS:
        raise InputError(f"{name} has {cell_count:,} range cells; keep {MAX_CELLS:,}, or check --orientation")
    stated = _stated_radar(path, variables, cell_count, options)
    radar = options.radar(path, polarisation=_polarisation_of(name), **stated)
    planes = samples.planes()

    def read_rows(first: int, stop: int) -> Array:
        parts = [plane.read(axis + iq_first, first, stop) for plane in planes]
        if not samples.is_complex:
            parts = list(parts[0] if iq_first else np.moveaxis(parts[0], -1, 0))
        return interleaved([part.T if axis else part for part in parts]).reshape(-1, cell_count, 2)

    return Capture(str(path), radar, cell_count, [Segment(0, 0, pulse_count)], read_rows)


def chip_from(variables: Variables) -> Chip:
    if "complex_img" in variables:  # SAMPLE, whose range runs along the rows
        pixels = _pixels(variables["complex_img"]).T
        spacing_m, depression_deg = (_number(variables, key) for key in ("range_pixel_spacing", "elevation"))
        return Chip(magnitudes(pixels), spacing_m, depression_deg)
    large = {name: v for name, v in variables.items() if len(variables) == 1 or _is_large(v)}
    pairs = [v for v in large.values() if len(large) == 1 and 2 in (*v.shape[:1], *v.shape[-1:])]
    if any(map(_PULSES_DOWN.fullmatch, large)) or any(map(_is_long, [*_complex(large).values(), *pairs])):
        raise wrong_task("sea")
    images = [v for v in large.values() if len(large) == 1 or sum(side > 1 for side in v.shape) == 2]
    if len(images) != 1:
        raise StrayFileError(f"it holds {len(images)} images; save one chip to a file")
    return Chip(magnitudes(_pixels(images[0])))


def _pixels(image: Variable) -> Array:
    sides = image.shape if len(image.shape) == 2 else [side for side in image.shape if side != 1]
    if len(sides) != 2 or 1 in sides:
        raise StrayFileError(f"its array has the shape {image.shape}; save one chip of rows and columns")
    check_size(*sides)
    return image.load().reshape(sides)


def _is_large(variable: Variable) -> bool:
    return max(variable.shape, default=0) >= MIN_SIDE


def _is_long(variable: Variable) -> bool:
    """Whether it is far longer than it is wide, as a capture is and a chip is not."""
    longest = max(variable.shape, default=0)
    return longest >= 4 * USUAL_WINDOW and longest**2 >= 8 * math.prod(variable.shape)


def _is_squarish(shape: tuple[int, ...]) -> bool:
    return len(shape) == 2 and MIN_SIDE <= max(shape) <= 2 * min(shape)


def _complex(variables: Variables) -> dict[str, Variable]:
    """The complex arrays, and each pair such as Ihh and Qhh, or HH.I and HH.Q, under the name `I,Q`."""
    found = {name: variable for name, variable in variables.items() if variable.is_complex}
    lowered = {name.lower(): name for name in variables}
    for name, variable in variables.items():
        for pattern, partner in _PAIRS:
            other = lowered.get(re.sub(pattern, partner, name, flags=re.IGNORECASE).lower(), name)
            if other != name and not variable.is_complex:
                found[f"{name},{other}"] = joined(variable, variables[other])
    return found


def _polarisation_of(name: str) -> str | None:
    match = _POLARISATION.search(name.partition(",")[0])
    return match[1].upper() if match else None


def _choose_samples(path: Path, variables: Variables, options: ReadOptions) -> tuple[str, Variable]:
    large = {name: variable for name, variable in variables.items() if _is_large(variable)}
    found = _complex(large) or large or dict(variables)
    names = ", ".join(list(found)[:8]) or "none"
    if wanted := options.variable:
        parts = wanted.split(",")
        if len(parts) <= 2 and all(part in variables for part in parts) and wanted not in found:
            chosen = [variables[part] for part in parts]
            partner = next((name for name in found if name.startswith(f"{wanted},")), None)
            found = {partner: found[partner]} if partner else {wanted: _one_or_joined(chosen)}
        else:
            found = {name: v for name, v in found.items() if name == wanted or name.startswith(f"{wanted}.")}
        if not found:
            raise InputError(f"it holds no array {wanted!r}; give --variable one of: {names}")
    by_polarisation = {_polarisation_of(name): name for name in found}
    if len(found) > 1 and len(by_polarisation) == len(found) and None not in by_polarisation:
        name = by_polarisation[choose_polarisation(path, list(map(str, by_polarisation)), options)]
        return name, found[name]
    if not found:
        raise InputError("it holds no array of numbers; save the samples as one complex matrix")
    if len(found) > 1:
        raise InputError(f"it holds several arrays ({names}); choose one with --variable NAME")
    return next(iter(found.items()))


def _one_or_joined(parts: list[Variable]) -> Variable:
    return joined(*parts) if len(parts) == 2 else parts[0]


def _without_iq_axis(name: str, shape: tuple[int, ...]) -> tuple[int, ...]:
    if len(shape) > 1 and 2 in (shape[0], shape[-1]):
        return shape[:-1] if shape[-1] == 2 else shape[1:]
    if _is_squarish(shape):
        raise wrong_task("sar")
    raise InputError(
        f"{name} is real, of shape {shape}, so it has no phase; save complex samples, or give --variable I,Q"
    )


def _pulse_axis(name: str, shape: tuple[int, ...], options: ReadOptions) -> int:
    """The longer axis, where the other could hardly be the pulses."""
    if len(shape) == 1:
        return 0
    if options.orientation:
        return int(options.orientation == "cell-pulse")
    if options.cells is not None and shape.count(options.cells) == 1:
        return 1 - shape.index(options.cells)
    short, long = sorted(shape)
    if long > MAX_CELLS or long > CLEAR_RATIO * short or (short < USUAL_WINDOW and long > 2 * short):
        return shape.index(long)
    if _PULSES_DOWN.fullmatch(name):
        return 0
    if _is_squarish(shape) and long < 4 * USUAL_WINDOW:
        raise WrongTaskError(f"{wrong_task('sar')}, or give --orientation if it does hold pulses")
    raise InputError(
        f"either axis of its {shape[0]} x {shape[1]} matrix could be the pulses; "
        "give --orientation pulse-cell or cell-pulse"
    )


def _stated_radar(path: Path, variables: Variables, cell_count: int, options: ReadOptions) -> dict[str, Any]:
    stated = {key: _number(variables, key) for key in ("carrier_hz", "range_start_m", "range_step_m")}
    interval_s = _number(variables, "pri_s")
    stated["prf_hz"] = _number(variables, "prf_hz") or _number(variables, "prf")
    if not stated["prf_hz"] and interval_s:
        stated["prf_hz"] = round(1 / interval_s, 6)
    if not (stated["prf_hz"] or options.prf_hz) and (prf_hz := _sdrdsp_prf_hz(variables)):
        log.info("%s: took the PRF, %g Hz, from amplitude_complex_info; --prf overrides it", path, prf_hz)
        stated["prf_hz"] = prf_hz
    ranges = variables.get("range")
    if ranges and not ranges.is_complex and math.prod(ranges.shape) == cell_count > 1:
        stated |= range_geometry(ranges.load().ravel())
    return stated


def range_geometry(ranges_m: Array) -> dict[str, float]:
    """The first range and the step, if the ranges rise evenly."""
    with np.errstate(all="ignore"):
        steps = np.diff(ranges_m.astype(np.float64))
        if not len(steps) or not (steps.min() > 0 and np.ptp(steps) < 0.1 * steps.min()):
            return {}
    return {"range_start_m": float(ranges_m[0]), "range_step_m": float(steps.mean())}


def _sdrdsp_prf_hz(variables: Variables) -> float | None:
    """Each pulse has a header, whose first word is its own length."""
    headers = variables.get("amplitude_complex_info")
    if (
        not headers
        or headers.is_complex
        or headers.shape[1:] != (_SDRDSP_HEADER_WORDS,)
        or 0 in headers.shape
    ):
        return None
    first = headers.planes()[0].read(0, 0, 1)[0]
    return float(first[_SDRDSP_PRF_COLUMN]) if first[0] == _SDRDSP_HEADER_WORDS else None


def _number(variables: Variables, key: str) -> float | None:
    """The real scalar of this name, in either case, at the top or in a struct."""
    for name, variable in sorted(variables.items(), key=lambda item: len(item[0])):
        if (
            name.lower().rpartition(".")[2] == key
            and math.prod(variable.shape) == 1
            and not variable.is_complex
        ):
            return float(variable.load().item())
    return None
