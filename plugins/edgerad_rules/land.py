"""Land, as the polygons of a GeoJSON file or a shapefile."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from edgerad import Array, InputError, Records, Rule, Scene, from_degrees, needs_extra, reading

Polygon = list[Array]  # its rings, each (corner, x/y); a ring inside another is a hole
RIM_STEPS = 17  # points along each side of a scene, whose places bound it
_WGS_84 = ("CRS84", "4326")  # the endings of its names


@dataclass(kw_only=True)
class Land(Rule):
    """Drops a scene's targets that lie on land."""

    name = "land"
    tasks = ("scene", "sar")

    path: str

    def takes(self, kind: str) -> bool:
        return kind == "target"

    def apply(self, records: Records, verdicts: Any) -> list[Records]:
        places = np.array([records.columns["longitude_deg"], records.columns["latitude_deg"]], float).T
        return [records.where(~land_under(verdicts.scene, Path(self.path))(places))]


def land_under(scene: Scene, path: Path) -> Callable[[Array], Array]:
    """A test of whether places (place, longitude/latitude) in this scene are on land."""
    if scene.locate is None:
        raise InputError("it does not say where it lies, so no coastline can be laid on it; leave out --land")
    shares = np.linspace(0, 1, RIM_STEPS)
    places = scene.locate(np.stack(np.meshgrid(shares, shares), -1).reshape(-1, 2) * scene.shape[::-1])
    with reading(path):
        crs, polygons_within = _shapefile(path) if path.suffix.lower() == ".shp" else _geojson(path)
        project = partial(from_degrees, crs=crs) if crs else np.asarray
        points = project(places)
        room = np.ptp(points, axis=0) / RIM_STEPS
        polygons = list(polygons_within(points.min(0) - room, points.max(0) + room))
    return lambda wanted: inside(project(wanted), polygons)


def inside(points: Array, polygons: list[Polygon]) -> Array:
    """By the even-odd rule within each polygon."""
    found = np.zeros(len(points), bool)
    for rings in polygons if len(points) else ():
        starts, ends = np.concatenate(rings), np.concatenate([np.roll(ring, 1, 0) for ring in rings])
        for index in np.flatnonzero(((starts.min(0) <= points) & (points <= starts.max(0))).all(1) & ~found):
            x, y = points[index]
            crossed = (starts[:, 1] > y) != (ends[:, 1] > y)
            (x0, y0), (x1, y1) = starts[crossed].T, ends[crossed].T
            found[index] = np.count_nonzero(x0 + (y - y0) * (x1 - x0) / (y1 - y0) > x) % 2
    return found


def _shapefile(path: Path) -> tuple[str | None, Callable[[Array, Array], Iterator[Polygon]]]:
    with needs_extra("geo", "Reading a shapefile"):
        import shapefile

    def within(least: Array, most: Array) -> Iterator[Polygon]:
        with path.open("rb") as file:  # given a path, pyshp would take an address for one to fetch
            for shape in shapefile.Reader(shp=file).iterShapes(bbox=(*least, *most)):
                if shape and shape.points:
                    rings = np.split(np.array(shape.points)[:, :2], getattr(shape, "parts", [])[1:])
                    yield [*map(_closed, rings)]

    projection = path.with_suffix(".prj")
    return projection.read_text("utf-8", "replace") if projection.exists() else None, within


def _geojson(path: Path) -> tuple[str | None, Callable[[Array, Array], Iterator[Polygon]]]:
    crs, polygons = _parsed(path.absolute(), path.stat().st_mtime_ns)

    def within(least: Array, most: Array) -> Iterator[Polygon]:
        return (p for p in polygons if (p[0].min(0) <= most).all() and (p[0].max(0) >= least).all())

    return crs, within


@lru_cache(1)
def _parsed(path: Path, changed_ns: int) -> tuple[str | None, list[Polygon]]:
    try:
        content = json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError("this is neither GeoJSON nor a .shp file; convert it with ogr2ogr") from error
    if not (polygons := list(_polygons(content))):
        raise InputError("it holds no polygons; give the land as polygons")
    name = (content.get("crs") or {}).get("properties", {}).get("name", _WGS_84[0])
    crs = None if name.endswith(_WGS_84) else f"EPSG:{int(name.rpartition(':')[2])}"
    if crs is None and abs(polygons[0][0]).max() > 360:
        raise InputError("its corners are not in degrees; convert it with ogr2ogr -t_srs EPSG:4326")
    return crs, polygons


def _polygons(item: Mapping[str, Any] | None) -> Iterator[Polygon]:
    if not item:
        return
    for part in (*item.get("features", ()), *item.get("geometries", ()), item.get("geometry")):
        yield from _polygons(part)
    kind = item["type"]
    for shape in item["coordinates"] if kind.startswith("Multi") else [item.get("coordinates")]:
        if shape and kind.endswith("Polygon"):
            yield [np.array(ring, float)[:, :2] for ring in shape]
        elif shape and kind.endswith("LineString"):
            yield [_closed(np.array(shape, float)[:, :2])]


def _closed(ring: Array) -> Array:
    if len(ring) < 4 or not np.allclose(ring[0], ring[-1], 1e-9):
        raise InputError("a coastline in it is open, so either side may be land; give the land as polygons")
    return ring
