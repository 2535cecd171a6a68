"""Where on the Earth an image file lies, by its transform or its control points. It needs GDAL."""

from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from edgerad.core import Array, log
from edgerad.images.data.earth import places_of, vectors_of
from edgerad.images.data.scenes import Locate
from edgerad.images.image_files.gdal import gdal_settings, open_dataset

MOST_CONTROL_POINTS = 1000  # the time to fit a spline grows with their cube
LEVEL_M = 40  # control points whose heights differ by less misplace no ship by much
HIGHEST_SEA_M = 90  # above the ellipsoid
MOST_LAYOVER, SENTINEL_LAYOVER = 4, 1.3  # 1 / tan(incidence): at 14 degrees, and in the middle of a swath


def locator_of(path: Path) -> Locate | None:
    """For a file that says where it lies. The base install still judges it, in pixels."""
    if find_spec("rasterio") is None:
        log.warning(
            "%s: its records have no latitude and longitude; for those, run: pip install '.[geo]'", path
        )
        return None
    with open_dataset(path, "Placing a scene") as dataset:
        return _locator(dataset, path)


def _locator(dataset: Any, path: Path) -> Locate | None:
    """None for a scene that states no place, or one that is not on the Earth."""
    corners = np.array([(0, 0), (0, 1), (1, 0), (1, 1)]) * dataset.shape[::-1]
    with gdal_settings(), suppress(Exception):  # rasterio does not export the class of PROJ's errors
        points, points_crs = dataset.gcps
        locate: Locate | None = None
        if dataset.crs and not dataset.transform.is_identity:
            locate = partial(_by_transform, np.reshape(dataset.transform, (3, 3))[:2], dataset.crs)
        elif points_crs and points:
            points = points[:: len(points) // MOST_CONTROL_POINTS + 1]
            places = to_degrees(np.array([(point.x, point.y) for point in points]), points_crs)
            pixels = np.array([(point.col, point.row) for point in points])
            heights_m = np.array([point.z or 0 for point in points])
            if np.ptp(heights_m) > LEVEL_M or heights_m.max() > HIGHEST_SEA_M:
                is_sentinel = dataset.tags().get("TIFFTAG_IMAGEDESCRIPTION", "").startswith("Sentinel-1")
                places = _at_sea_level(pixels, places, heights_m, path, is_sentinel)
            locate = spline_through(pixels, places)
        if locate is None or (abs(locate(corners)) <= (180, 90)).all():
            return locate
    log.warning("%s: its coordinates lead to no place on the Earth, so it is judged in pixels", path)
    return None


def _at_sea_level(pixels: Array, places: Array, heights_m: Array, path: Path, is_sentinel: bool) -> Array:
    """What control points on the terrain would be on the sea, as far as they show it themselves.

    Of the things in one pixel, one that is h higher lies h / tan(incidence) further from the radar. That
    slope is fitted, beside all that varies smoothly with the pixel, or with the row of a grid.
    """
    across, down = (pixels - pixels.mean(0)).T / (np.ptp(pixels, axis=0)[:, None] + 1)
    smooth = [across**m * down**n for m in range(5) for n in range(5 - m)]
    if len(rows := np.unique(pixels[:, 1].round())) <= len(pixels) / 8:
        smooth += [(pixels[:, 1].round() == row) * across**m for row in rows for m in range(2)]
    raised = np.array([heights_m * across**m for m in range(3)]).T
    vectors_m, terms = vectors_of(places), np.c_[raised, np.transpose(smooth)]
    inverse = np.linalg.pinv(terms, 1e-9)
    weights = inverse @ vectors_m
    layover_m = raised @ weights[:3]
    spare = len(pixels) - np.trace(inverse @ terms)
    scatter_m = np.linalg.norm(terms @ weights - vectors_m) / np.sqrt(max(spare, 1))
    doubt_m = scatter_m * np.linalg.norm(raised @ inverse[:3], axis=1).max()
    most_m = np.linalg.norm(layover_m, axis=1).max()
    is_known = spare >= 8 and 3 * doubt_m < most_m < MOST_LAYOVER * abs(heights_m).max()
    if is_sentinel and not is_known:  # older products state one height for each row; range grows with columns
        outward = np.linalg.lstsq(np.c_[across, down, across**0], vectors_m)[0][0]
        layover_m, is_known = np.outer(heights_m, SENTINEL_LAYOVER * outward / np.linalg.norm(outward)), True
    lowest_m, highest_m = heights_m.min(), heights_m.max()
    risk = f"a ship may be placed {2 * highest_m:.0f} m out"
    message = "%s: its control points lie from %.0f to %.0f m high, so %s; a whole product gives exact places"
    log.warning(message, path, lowest_m, highest_m, "places at sea level are estimates" if is_known else risk)
    return places_of(vectors_m - layover_m) if is_known else places


def _by_transform(matrix: Array, crs: Any, pixels: Array) -> Array:
    return to_degrees(pixels @ matrix[:, :2].T + matrix[:, 2], crs)


def to_degrees(points: Array, crs: Any) -> Array:
    """(..., longitude/latitude) in WGS 84, of (..., x/y) in a coordinate reference system."""
    return _wrapped(_transformed(points, crs, "EPSG:4326"))


def from_degrees(places: Array, crs: Any) -> Array:
    """Longitudes and latitudes as points of a coordinate reference system."""
    return _transformed(places, "EPSG:4326", crs)


def _transformed(points: Array, source: Any, target: Any) -> Array:
    with gdal_settings():
        from rasterio.warp import transform

        return np.transpose(transform(source, target, *points.reshape(-1, 2).T)).reshape(points.shape)


def spline_through(pixels: Array, places: Array) -> Locate:
    """A thin-plate spline through control points, which may lie on both sides of the 180th meridian."""
    from rasterio.control import GroundControlPoint
    from rasterio.transform import GCPTransformer

    longitudes = np.unwrap(places[:, 0], period=360)
    points = [
        GroundControlPoint(*point) for point in zip(*pixels.T[::-1], longitudes, places[:, 1], strict=True)
    ]
    with gdal_settings():
        spline = GCPTransformer(points, tps=True)

    def locate(wanted: Array) -> Array:
        found = spline.xy(*wanted.reshape(-1, 2).T[::-1], offset="ul") if wanted.size else wanted * 1.0
        return _wrapped(np.transpose(found).reshape(wanted.shape))

    return locate


def _wrapped(places: Array) -> Array:
    places[..., 0] -= 360 * np.round(places[..., 0] / 360)
    return places
