"""The rule `land`, from the polygons of a GeoJSON file or a shapefile."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from edgerad import Array, InputError, Records, Rule, from_degrees, needs_extra, reading
from edgerad_rules.earth import places_of
from edgerad_rules.geojson import checked, read_geojson

Polygon = list[Array]  # its rings, each (corner, x/y); a ring inside another is a hole
Within = Callable[[Array, Array], Iterator[Polygon]]  # a box's least and most x/y, to the polygons it meets
_OTHER_MAPS = (".zip", ".gpkg", ".kml", ".kmz", ".gml", ".dbf", ".shx", ".prj")
_NO_POLYGONS = "it holds no polygons; give the land as polygons"


@dataclass(kw_only=True)
class Land(Rule):
    """Drops a scene's targets that lie on land."""

    name = "land"
    tasks = ("scene", "sar")
    filters = ("target", "vessel")

    path: str

    def takes(self, kind: str) -> bool:
        return kind in self.filters

    def open(self) -> None:
        self.is_land(np.empty((0, 2)))

    def apply(self, records: Records, verdicts: Any) -> list[Records]:
        return [records.where(~self.is_land(places_of(records, verdicts.scene, self.name)))]

    def is_land(self, places: Array) -> Array:
        """For each (place, longitude/latitude)."""
        path, found = Path(self.path), np.zeros(len(places), bool)
        with reading(path):
            if path.suffix.lower() in _OTHER_MAPS:
                raise InputError(
                    "land is read from GeoJSON or a .shp file; unpack it, or convert it with ogr2ogr"
                )
            read = _shapefile if path.suffix.lower() == ".shp" else _geojson
            crs, box, within = read(path.absolute(), path.stat().st_mtime_ns)
            points = from_degrees(places, crs) if crs and len(places) else places
            for turn in (0, 360, -360) if abs(box).max() <= 361 else (0,):  # longitudes may run from 0 to 360
                turned = np.add(points, (turn, 0))
                if (near := ((box[0] <= turned) & (turned <= box[1])).all(1)).any():
                    found[near] |= inside(turned[near], within(turned[near].min(0), turned[near].max(0)))
        return found


def inside(points: Array, polygons: Iterator[Polygon]) -> Array:
    """By the even-odd rule within each polygon."""
    found = np.zeros(len(points), bool)
    for rings in polygons:
        starts, ends = np.concatenate(rings), np.concatenate([np.roll(ring, 1, 0) for ring in rings])
        for index in np.flatnonzero(((starts.min(0) <= points) & (points <= starts.max(0))).all(1) & ~found):
            x, y = points[index]
            crossed = (starts[:, 1] > y) != (ends[:, 1] > y)
            (x0, y0), (x1, y1) = starts[crossed].T, ends[crossed].T
            found[index] = np.count_nonzero(x0 + (y - y0) * (x1 - x0) / (y1 - y0) > x) % 2
    return found


def _shapefile(path: Path, changed_ns: int) -> tuple[str | None, Array, Within]:
    with needs_extra("geo", "Reading a shapefile"):
        import shapefile

    beside = (file for file in path.parent.iterdir() if file.name.lower() == f"{path.stem.lower()}.prj")
    crs = next((file.read_text("utf-8-sig", "replace").strip() for file in beside), None) or None
    with path.open("rb") as file:  # given a path, pyshp would take an address for one to fetch
        if 2 * int.from_bytes(file.read(28)[24:]) > path.stat().st_size:  # its header has its length in words
            raise InputError("it is cut short; copy it again")
        reader = shapefile.Reader(shp=file)
        if "POLY" not in reader.shapeTypeName or path.stat().st_size <= 100:
            raise InputError(_NO_POLYGONS)
        box = checked(np.reshape(reader.bbox, (2, 2)), in_degrees=not crs)

    def within(least: Array, most: Array) -> Iterator[Polygon]:
        with path.open("rb") as file:
            for shape in shapefile.Reader(shp=file).iterShapes(bbox=(*least, *most)):
                if shape and shape.points:
                    corners = checked(np.array(shape.points, float)[:, :2], in_degrees=not crs)
                    yield [*map(_closed, np.split(corners, shape.parts[1:]))]

    return crs, box, within


@lru_cache(1)
def _geojson(path: Path, changed_ns: int) -> tuple[str | None, Array, Within]:
    crs, shapes = read_geojson(path)
    polygons = [
        [checked(r, not crs) for r in shape.coordinates] for shape in shapes if shape.kind == "Polygon"
    ]
    polygons += [[_closed(checked(s.coordinates, not crs))] for s in shapes if s.kind == "LineString"]
    if not polygons:
        raise InputError(_NO_POLYGONS)
    lows, highs = np.array([(rings[0].min(0), rings[0].max(0)) for rings in polygons]).swapaxes(0, 1)

    def within(least: Array, most: Array) -> Iterator[Polygon]:
        return (polygons[index] for index in np.flatnonzero(((lows <= most) & (highs >= least)).all(1)))

    return crs, np.array([lows.min(0), highs.max(0)]), within


def _closed(ring: Array) -> Array:
    if len(ring) < 4 or not np.allclose(ring[0], ring[-1], 1e-9):
        raise InputError("a coastline in it is open, so either side may be land; give the land as polygons")
    return ring
