"""A Sentinel-1 GRD annotation: when each row was seen, and where each pixel lies at sea level."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from edgerad.core import Array, InputError
from edgerad.images.data.earth import on_ellipsoid, places_of
from edgerad.shared.read_options import posix_time

ORBIT_DEGREE = 5  # of the polynomial through the minutes of orbit that an annotation lists


def annotation_beside(image: Path, shape: tuple[int, int]) -> dict[str, Any]:
    """As `annotated`, for an image that lies in its product. Nothing for any other, or for a part of one."""
    path = image.absolute().parent.parent / "annotation" / f"{image.stem}.xml"
    if not ("-grd-" in image.stem and path.is_file()):
        return {}
    fields = annotated(path.read_bytes())
    return fields if fields.pop("shape") == shape else {}


def annotated(xml: bytes) -> dict[str, Any]:
    """The fields of `Scene` that an annotation states."""
    from xml.etree import ElementTree

    root = ElementTree.fromstring(xml)

    def texts(where: str) -> list[str]:
        if not (found := [element.text or "" for element in root.iterfind(where)]):
            raise InputError(f"its annotation lacks {where.rpartition('/')[2]}; download the product again")
        return found

    def about(name: str) -> str:
        return texts(f"imageAnnotation/imageInformation/{name}")[0]

    start_utc_s = posix_time(about("productFirstLineUtcTime"))
    orbit, ranges = "generalAnnotation/orbitList/orbit", "coordinateConversion/*/coordinateConversion"
    orbit_s, ranges_s = (
        np.array([*map(posix_time, texts(where))]) - start_utc_s
        for where in (f"{orbit}/time", f"{ranges}/azimuthTime")
    )
    axes = (f"{orbit}/{part}/{axis}" for part in ("position", "velocity") for axis in "xyz")
    states = np.array([*map(texts, axes)], float)
    geometry = _Geometry(
        start_utc_s,
        float(about("azimuthTimeInterval")),
        float(about("rangePixelSpacing")),
        np.polynomial.polynomial.polyfit(orbit_s, states.T, min(ORBIT_DEGREE, len(orbit_s) - 1)),
        ranges_s,
        np.array([text.split() for text in texts(f"{ranges}/grsrCoefficients")], float),
    )
    return {
        "shape": (int(about("numberOfLines")), int(about("numberOfSamples"))),
        "locate": geometry.locate,
        "orbit": geometry.orbit,
        "start_utc_s": start_utc_s,
        "row_step_s": geometry.row_step_s,
        "scale": "magnitude",
    }


@dataclass(frozen=True)
class _Geometry:
    """Times are from the first row's. Polynomials begin with their constant."""

    start_utc_s: float
    row_step_s: float
    column_step_m: float
    states: Array  # (coefficient, x/y/z of position and of velocity), in time
    ranges_s: Array
    slant_ranges: Array  # (one of those times, coefficient): slant range, in ground range from column 0

    def orbit(self, utc_s: Array) -> Array:
        return np.polynomial.polynomial.polyval(utc_s - self.start_utc_s, self.states).T.reshape(-1, 2, 3)

    def locate(self, pixels: Array) -> Array:
        """Where a pixel's slant range meets the ellipsoid, square to the track and to its right."""
        columns, rows = pixels.reshape(-1, 2).T - 0.5  # the annotation's numbers are of the pixels' middles
        times_s = rows * self.row_step_s
        coefficients = [np.interp(times_s, self.ranges_s, values) for values in self.slant_ranges.T]
        ranges_m = np.polynomial.polynomial.polyval(columns * self.column_step_m, coefficients, tensor=False)
        radar_m, radar_m_s = np.moveaxis(self.orbit(self.start_utc_s + times_s), 1, 0)
        right = _unit(np.cross(radar_m_s, radar_m))
        down = _unit(np.cross(radar_m_s, right))
        place_m, radar_squares = radar_m, np.vecdot(radar_m, radar_m)
        for _ in range(4):  # the law of cosines, with the Earth's radius at the place last found
            squares = np.sum(on_ellipsoid(place_m) ** 2, 1) - radar_squares - ranges_m**2
            cosines = (squares / (2 * ranges_m * np.vecdot(radar_m, down))).clip(-1, 1)[:, None]
            place_m = radar_m + ranges_m[:, None] * (cosines * down + np.sqrt(1 - cosines**2) * right)
        return places_of(place_m).reshape(pixels.shape)


def _unit(vectors: Array) -> Array:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
