"""The rule `known`: fixed things, such as wind turbines, platforms and buoys, are no ships."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from edgerad import Array, InputError, Records, Rule, option, reading, to_degrees
from edgerad_rules.earth import distances_m, places_of
from edgerad_rules.geojson import checked, read_geojson
from edgerad_rules.ranges import Event, checked_range_m
from edgerad_rules.tables import PLACE_COLUMNS, header_of, number

log = logging.getLogger("edgerad")

COLUMNS = PLACE_COLUMNS | {"radius": ("radius", "radiusm")}
UNDER_WAY_M_S, UNDER_WAY_EVENTS = 2.0, 3  # what is this fast, in this many events in a row, is not moored


@dataclass(kw_only=True)
class Known(Rule):
    """Drops what lies at a known, fixed thing."""

    name = "known"
    tasks = ("scene", "sar", "sea")
    filters = ("target", "vessel", "track")

    path: str | None = option(None, "Their places: GeoJSON points, or a CSV file of latitude and longitude")
    radius_m: float = option(200.0, "The radius of a place that has no radius_m of its own", minimum=0)
    range_m: list[float] | list[list[float]] = option([], "For tracks: two ranges, or a list of such pairs")  # noqa: RUF009

    _things: Array = field(init=False, repr=False)  # (thing, longitude/latitude/radius)
    _held: dict[int, int] = field(default_factory=dict, init=False)  # by track: its fast events in a row
    _warned: bool = field(default=False, init=False, repr=False)

    def __post_init__(self) -> None:
        if isinstance(self.range_m, int | float):
            checked_range_m([self.range_m])  # refuses it in plainer words
        super().__post_init__()
        pairs: list[Any] = self.range_m if np.ndim(self.range_m[:1]) == 2 else [self.range_m]
        self._ranges_m = [*map(checked_range_m, pairs if self.range_m else ())]

    def takes(self, kind: str) -> bool:
        if kind == "track":
            return bool(self.path or self.range_m)
        return kind in self.filters and self.path is not None

    def open(self) -> None:
        if self.path is not None:
            path = Path(self.path)
            with reading(path):
                things = [*(_points if path.suffix.lower().endswith("json") else _rows)(path)]
                if not things:
                    raise InputError(
                        "it holds no places; give GeoJSON points, or a UTF-8 CSV file with the columns "
                        "latitude and longitude"
                    )
                self._things = np.array(things, float)
                self._things[np.isnan(self._things[:, 2]), 2] = self.radius_m
                if (self._things[:, 2] < 0).any():
                    raise InputError("a radius in it is negative; give it in metres")

    def apply(self, records: Records, verdicts: Any) -> list[Records]:
        if records.kind == "track":
            cell_m = verdicts and verdicts.grid.radar.range_step_m
            names = [self._passed_as(event, cell_m) for event in records]
            return [records.with_columns(event=names).where(names)]
        places = places_of(records, verdicts.scene, self.name)
        return [records.where(not self._is_near(place) for place in places)]

    def _passed_as(self, event: Event, cell_m: float | None) -> str | None:
        """Only a track that starts at a known thing is held back, so a boat that passes one stays in view.

        It is let through, as a new track, once it leaves the place or gets under way.
        """
        track, name = event["track"], event["event"]
        if name != "new" and track not in self._held:
            return name
        fast = self._held.pop(track, 0) + 1
        fast *= abs(event["range_rate_m_s"] or 0) >= UNDER_WAY_M_S
        if name == "end":
            return None
        if fast >= UNDER_WAY_EVENTS or not self._is_at(event, cell_m):
            return "new"
        self._held[track] = fast
        return None

    def _is_at(self, event: Event, cell_m: float | None) -> bool:
        """A range counts to a cell either way, by which a fixed thing's track wanders."""
        if cell_m and any(near - cell_m <= event["range_m"] <= far + cell_m for near, far in self._ranges_m):
            return True
        if self.path is None:
            return False
        if event.get("latitude_deg") is None:
            if not self._warned:
                log.warning(
                    "%s: tracks have no place to compare with it; give the antenna's under tracker", self.path
                )
            self._warned = True
            return False
        return self._is_near(np.array([event["longitude_deg"], event["latitude_deg"]]))

    def _is_near(self, place: Array) -> bool:
        return bool((distances_m(self._things[:, :2], place) <= self._things[:, 2]).any())


def _points(path: Path) -> Iterator[tuple[float, ...]]:
    crs, shapes = read_geojson(path)
    if points := [shape for shape in shapes if shape.kind == "Point"]:
        places = checked([point.coordinates for point in points], in_degrees=not crs)
        for place, point in zip(to_degrees(places, crs) if crs else places, points, strict=True):
            radius_m = point.properties.get("radius_m")
            yield *place, np.nan if radius_m is None else float(radius_m)


def _rows(path: Path) -> Iterator[tuple[float, ...]]:
    header = None
    for count, line in enumerate(path.read_text("utf-8-sig", "replace").splitlines(), 1):
        try:
            if header is None:
                header = header_of(line, COLUMNS, PLACE_COLUMNS)
                if header and "radius" not in header.columns and "radius" in "".join(header.names):
                    raise ValueError("the radius must be in metres, under the name radius_m")
            elif cells := header.cells(line):
                if re.fullmatch(r"[1-9]\d?[.,]\d{3}", radius := cells.get("radius", "")):
                    raise ValueError(f"the radius {radius} may be in thousands, and needs digits alone")
                thing = tuple(number(cells.get(key, "")) for key in ("longitude", "latitude", "radius"))
                if not (abs(thing[0]) <= 360 and abs(thing[1]) <= 90):
                    raise ValueError("it has no latitude and longitude in degrees")
                yield thing
        except ValueError as error:
            raise InputError(f"line {count} cannot be read ({str(error)[:160]}); correct it") from error
