"""What needs GDAL, through rasterio: where a scene lies, and the rarer ways of storing it."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from edgerad.core import Array, needs_extra
from edgerad.images.data.scenes import Locate, Scene
from edgerad.images.scene_files.windows import ROWS_AT_ONCE_PIXELS, Bands, OneBand, chosen_band, luminance
from edgerad.shared.read_options import ReadOptions

log = logging.getLogger("edgerad")

MOST_CONTROL_POINTS = 1000  # the time to fit a spline grows with their cube
# No other driver is tried, since some, such as VRT, would read any file or address that a file names.
_DRIVERS = ["GTiff", "PNG", "JPEG", "NITF"]


@contextmanager
def gdal_settings() -> Iterator[Any]:
    """rasterio, with a small cache, and with damage an error and not a remark."""
    import rasterio

    logging.getLogger("rasterio").setLevel(logging.ERROR)
    settings = rasterio.Env(GDAL_CACHEMAX=2**23, GDAL_ERROR_ON_LIBJPEG_WARNING=True, PROJ_NETWORK="OFF")
    with warnings.catch_warnings(action="ignore"), settings:
        yield rasterio


def open_dataset(path: Path, purpose: str) -> Any:
    with needs_extra("geo", purpose), gdal_settings() as rasterio:
        return rasterio.DatasetReader(str(path.absolute()), driver=_DRIVERS)


def read_with_gdal(path: Path, options: ReadOptions, purpose: str) -> Scene:
    """`purpose` says why it is needed, for the message that a base install gives."""
    dataset = open_dataset(path, purpose)
    return scene_of(dataset, path, _one_band(dataset, options), _locator(dataset))


def scene_of(dataset: Any, path: Path, one_band: OneBand, locate: Locate | None) -> Scene:
    def read(rows: slice, columns: slice) -> Array:
        with gdal_settings():
            bands = dataset.read(window=((rows.start, rows.stop), (columns.start, columns.stop)))
        return one_band(np.moveaxis(bands, 0, -1))

    def whole_rows(rows: slice) -> Iterator[Array]:
        step = max(ROWS_AT_ONCE_PIXELS // dataset.width, 1)
        for top in range(rows.start, rows.stop, step):
            yield read(slice(top, min(top + step, rows.stop)), slice(0, dataset.width))

    is_tiled = dataset.block_shapes[0][1] < dataset.width
    return Scene(
        str(path), dataset.shape, read if is_tiled else Bands(whole_rows), dataset.nodata, locate=locate
    )


def _one_band(dataset: Any, options: ReadOptions) -> OneBand:
    meanings = [meaning.name for meaning in dataset.colorinterp]
    if meanings[0] == "palette":
        greys = luminance(np.array([*dataset.colormap(1).values()], np.uint8))
        return lambda bands: greys[bands[..., 0]]
    if meanings[0] == "red" and len(meanings) >= 3 and not options.variable:
        return luminance
    return chosen_band(len(meanings) - meanings.count("alpha"), options)


def locator_of(path: Path) -> Locate | None:
    """For a file that says where it lies. The base install still judges it, in pixels."""
    if find_spec("rasterio") is None:
        log.warning(
            "%s: its records have no latitude and longitude; for those, run: pip install '.[geo]'", path
        )
        return None
    with open_dataset(path, "Placing a scene") as dataset:
        return _locator(dataset)


def _locator(dataset: Any) -> Locate | None:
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
            locate = spline_through(np.array([(point.col, point.row) for point in points]), places)
        if locate is None or (abs(locate(corners)) <= (180, 90)).all():
            return locate
    log.warning("%s: its coordinates lead to no place on the Earth, so it is judged in pixels", dataset.name)
    return None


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
