"""The targets found in a scene: their boxes, and their place, size and heading on the ground."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from edgerad.core import Array, Rules, Verdicts, with_nulls
from edgerad.images.data.boxes import box_area, shared_area
from edgerad.images.data.scenes import Scene, Tile

CORNERS = ("left", "top", "right", "bottom")
DECIMALS = {"latitude_deg": 6, "longitude_deg": 6, "length_m": 1, "width_m": 1, "heading_deg": 1, "utc_s": 3}
BODY_LEVEL = 0.5  # of the way from a box's darkest pixels to its brightest: what is above is the target
LEAST_ELONGATION = 1.3  # of length to width, for a heading to be known
# Boxes in two polarisations are of one target if this share of the smaller lies in the other.
SAME_TARGET = 0.3
_NO_FEATURES = np.empty(0, np.float32)  # a tile's are too large to keep


@dataclass(frozen=True)
class Targets(Verdicts):
    """Verdicts with a row for each target of a scene, whose box is in the scene's pixels."""

    scene: Scene
    kind: str = field(default="target", kw_only=True)

    @classmethod
    def of_tile(cls, model: str, columns: Mapping[str, Array], tile: Tile, brightness: Array) -> Self:
        """The rows, with boxes in the tile's pixels, that are this tile's to report.

        `brightness` is the tile as a picture, in which each target is measured.
        """
        scene, step = tile.scene, np.array(tile.step[::-1])
        in_tile = np.stack([columns[name] for name in CORNERS], 1).astype(float)
        boxes = in_tile * np.tile(step, 2) + (tile.left, tile.top) * 2
        centres = (boxes[:, :2] + boxes[:, 2:]) / 2
        kept = np.flatnonzero(tile.owns(*centres.T))
        places = scene.locate(centres[kept]) if scene.locate else np.full((len(kept), 2), np.nan)
        sizes = np.full((len(kept), 3), np.nan)
        if (steps_m := scene.steps_m(centres[kept])) is not None:
            for row, (left, top, right, bottom) in enumerate(in_tile[kept].round().astype(int).clip(0)):
                within = brightness[top:bottom, left:right]
                sizes[row] = size_and_heading(within, steps_m[row] * step[:, None])
        sizes[:, 2] = sizes[:, 2] if scene.locate else np.nan
        found = {name: column[kept] for name, column in columns.items()}
        found |= zip(CORNERS, boxes[kept].round(2).T, strict=True)
        found |= zip(DECIMALS, (*places.T[::-1], *sizes.T, scene.times_s(centres[kept, 1])), strict=True)
        return cls(model, found, _NO_FEATURES, scene)

    @classmethod
    def joined(cls, tiles: Sequence[Self]) -> Self:
        """The targets of all tiles, sorted from top to bottom so that tiling does not change the order."""
        first = tiles[0]
        columns = {name: np.concatenate([tile.columns[name] for tile in tiles]) for name in first.columns}
        order = np.lexsort([columns[name] for name in ("score", "left", "top")])
        return cls(first.model, {name: c[order] for name, c in columns.items()}, _NO_FEATURES, first.scene)

    @classmethod
    def in_any_polarisation(cls, scene: Scene, judge: Callable[[Scene], Self]) -> Self:
        """What `judge` finds in a scene and its `others`. Each target keeps the row with its best score.

        The column `polarisations` names those that showed it, as in VV+VH.
        """
        if not scene.polarisation:
            return judge(scene)
        scenes = scene, *scene.others
        parts = enumerate(map(judge, scenes))
        marked = [replace(p, columns={**p.columns, "polarisations": np.full(p.size, n)}) for n, p in parts]
        every = cls.joined(marked)
        boxes, sources, detected = every.boxes, every.columns["polarisations"], every.detected
        areas, names = box_area(boxes), np.full(every.size, None)
        is_free, tallest = np.ones(every.size, bool), (boxes[:, 3] - boxes[:, 1]).max(initial=0)
        tops = np.ascontiguousarray(boxes[:, 1])
        for row in np.lexsort([-every.columns["score"], ~detected]):
            if is_free[row]:
                near = np.arange(*np.searchsorted(tops, [tops[row] - tallest, boxes[row, 3]]))
                near = near[is_free[near] & (sources[near] != sources[row])]
                shared = shared_area(boxes[near], boxes[row])
                same = np.append(near[shared > SAME_TARGET * areas[near].clip(max=areas[row])], row)
                is_free[same] = False
                showing = np.unique(sources[same][detected[same] == detected[row]])
                names[row] = "+".join(str(scenes[n].polarisation) for n in showing)
        columns, kept = {**every.columns, "polarisations": names}, np.flatnonzero(names)
        return replace(every, columns={name: column[kept] for name, column in columns.items()})

    def left_by(self, rules: Rules) -> Self:
        """Without the rows that these rules drop."""
        numbered = self.records("", everything=True).with_columns(row=[*range(self.size)])
        rules.on_verdicts(self, numbered)
        rows = [record["row"] for record in self.kept(everything=True)] if self.ruled else slice(None)
        return replace(self, columns={name: column[rows] for name, column in self.columns.items()})

    @property
    def boxes(self) -> Array:
        return np.stack([self.columns[name] for name in CORNERS], 1)

    @property
    def detected(self) -> Array:
        return self.columns.get("detected", np.ones(self.size, bool))

    def counts(self) -> dict[str, int]:
        return {"targets": len(self.kept())}

    def _values(self, chosen: Array) -> dict[str, list[Any]]:
        exact = {name: with_nulls(self.columns[name][chosen].round(n)) for name, n in DECIMALS.items()}
        return super()._values(chosen) | exact


def size_and_heading(brightness: Array, steps_m: Array) -> tuple[float, float, float]:
    """Length, width and heading of the uniform rectangle with the second moments of a box's bright pixels.

    `steps_m` is (column/row, east/north) for one pixel. The heading is that of the long axis, from north,
    and is under 180 degrees since a bow cannot be told from a stern.
    """
    if not brightness.size:
        return np.nan, np.nan, np.nan
    levels = np.sort(brightness, None)
    dark, bright = levels[len(levels) // 10], levels[len(levels) * 9 // 10]
    pixels = np.argwhere(brightness >= min(dark + BODY_LEVEL * (bright - dark), levels[-1]))[:, ::-1]
    pixels = pixels - pixels.mean(0)
    spread = pixels.T @ pixels / len(pixels) + np.eye(2) / 12  # each pixel is a square, not a point
    variances, axes = np.linalg.eigh(steps_m.T @ spread @ steps_m)
    width_m, length_m = np.sqrt(12 * variances.clip(0))
    heading_deg = np.degrees(np.arctan2(*axes[:, 1])).round(1) % 180
    return length_m, width_m, heading_deg if length_m > LEAST_ELONGATION * width_m else np.nan
