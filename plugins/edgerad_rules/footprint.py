"""The rule `footprint`: what was searched, so that "no ship" differs from "not seen"."""

import weakref
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from edgerad import Array, Records, Rule
from edgerad_rules.earth import offsets_m, places_of


@dataclass(kw_only=True)
class Footprint(Rule):
    """Adds a record with the outline of the part of each scene that holds data."""

    name = "footprint"
    tasks = ("scene", "sar")
    gives = ("footprint",)

    _outlined: weakref.WeakSet[Any] = field(default_factory=weakref.WeakSet, init=False)

    def takes(self, kind: str) -> bool:
        return kind == "target"

    def apply(self, records: Records, verdicts: Any) -> list[Records]:
        if (scene := verdicts.scene) in self._outlined:  # an earlier rule has parted its records
            return [records]
        self._outlined.add(scene)
        places_of(records, scene, self.name)
        middle, outline, area_m2 = scene.locate(np.array([scene.shape[::-1]]) / 2)[0], [], 0.0
        for part in scene.searched().outlines():
            rings: list[Any] = []
            for ring in map(scene.locate, part):
                ring[:, 0] -= 360 * np.round((ring[:, 0] - middle[0]) / 360)  # so that it does not wrap
                # GeoJSON goes anticlockwise round an edge, and clockwise round a hole.
                sense, own_m2 = -1 if rings else 1, _area_m2(offsets_m(ring, middle))
                rings.append(ring[:: 1 if sense * own_m2 > 0 else -1].round(6).tolist())
                area_m2 += sense * abs(own_m2)
            outline.append(rings)
        about = {"input": scene.name, "label": "footprint", "utc_s": scene.start_utc_s}
        about |= {"area_km2": round(area_m2 / 1e6, 3), "outline": outline, "model": verdicts.model}
        return [Records.from_dicts("footprint", [about]), records]


def _area_m2(ring_m: Array) -> float:
    """By the shoelace formula, which is positive for an anticlockwise ring."""
    east, north = ring_m.T
    return float(east[:-1] @ north[1:] - east[1:] @ north[:-1]) / 2
