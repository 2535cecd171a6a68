"""Reads the geometries of a GeoJSON file."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from edgerad import Array, InputError

_WGS_84 = ("CRS84", "4326")  # the endings of its names


class Shape(NamedTuple):
    kind: str  # Point, LineString or Polygon
    coordinates: Any
    properties: Mapping[str, Any]


def read_geojson(path: Path) -> tuple[str | None, list[Shape]]:
    """Its coordinate reference system, which is None for degrees, and its shapes."""
    try:
        content = json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(
            "it is cut short, or is not GeoJSON; copy it again, or convert it with ogr2ogr"
        ) from error
    name = (content.get("crs") or {}).get("properties", {}).get("name", _WGS_84[0])
    return None if name.endswith(_WGS_84) else f"EPSG:{int(name.rpartition(':')[2])}", [*_shapes(content, {})]


def checked(corners: Any, in_degrees: bool) -> Array:
    """(corner, x/y), of corners that may have a height too."""
    points = np.array([corner[:2] for corner in corners] if isinstance(corners, list) else corners, float)
    if not np.isfinite(points).all():
        raise InputError("a coordinate in it is null or is no number; correct it")
    if in_degrees and (abs(points) > (360.001, 90.001)).any():
        raise InputError(
            "its coordinates are not longitudes and latitudes, and it does not say what they are; "
            "keep a shapefile's .prj beside it, or convert it with ogr2ogr -t_srs EPSG:4326"
        )
    return points


def _shapes(item: Mapping[str, Any] | None, properties: Mapping[str, Any]) -> Iterator[Shape]:
    if not item:
        return
    properties = item.get("properties") or properties
    for part in (*item.get("features", ()), *item.get("geometries", ()), item.get("geometry")):
        yield from _shapes(part, properties)
    kind = item["type"]
    for coordinates in item["coordinates"] if kind.startswith("Multi") else [item.get("coordinates")]:
        if coordinates:
            yield Shape(kind.removeprefix("Multi"), coordinates, properties)
