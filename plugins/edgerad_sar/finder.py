"""Vehicles in an image much larger than a chip: each is found, cut out and judged by the chip model."""

import logging
import math
from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from edgerad import (
    Array,
    Chip,
    Finder,
    Geometry,
    Pipeline,
    Scene,
    Targets,
    Tile,
    db_per_unit,
    guess_scale,
    likely_scales,
    progress,
    to_magnitudes,
)
from edgerad_sar.spotting import CELL_M, REACH, spots

log = logging.getLogger("edgerad")

# A candidate's strength is the level that BRIGHT_AREA_M2 of it exceed, in decibels over its surroundings.
BRIGHT_AREA_M2 = 1.3
WEAKEST_DB, LEAST_DB = 11.5, 14.5  # of a weak candidate, and of one that is reported
SCORE_WIDTH_DB = 3.0  # of the logistic curve from strength to a score, which is a half at LEAST_DB
CHIPS_AT_ONCE = 64
LONGEST_PADDED_PX, ROWS_AT_ONCE = 4096, 128  # of an image that may be one chip with wide borders


class Candidate(NamedTuple):
    box: tuple[int, int, int, int]  # left, top, right, bottom, in the tile's pixels
    strength_db: float


class VehicleFinder(Finder):
    """Finds what is bright, compact and of a vehicle's size in a scene, for any chip model to name."""

    name = "vehicles"
    tasks = ("sar",)

    def find(self, pipeline: Pipeline, opened: Scene) -> Targets:
        search = _Search(pipeline, opened)
        if window := _padded_chip(opened, search.scene_side_px):
            return search.only_vehicle(window)
        count, found = len(opened.cores(search.margin, search.alignment)), []
        tiles: Iterator[Tile] = opened.tiles(search.margin, search.alignment)
        for tile in progress(tiles, opened.name, count) if count > 1 else tiles:
            found.append(search.vehicles(tile))
            pipeline.after_batch()
        vehicles = Targets.joined(found)
        named = any(vehicles.columns["label"][vehicles.detected])
        if not (named or search.scale) and likely_scales(search.values[None]) != ["magnitude"]:
            log.warning(
                "%s: no vehicle was named; if its pixels are not magnitudes, give --scale", opened.name
            )
        return vehicles


class _Search:
    def __init__(self, pipeline: Pipeline, scene: Scene) -> None:
        self.pipeline, self.scene, expects = pipeline, scene, pipeline.model.expects
        geometry = Geometry.of(expects)
        self.spacing_m = np.array(scene.pixel_spacing_m() or (geometry.pixel_spacing_m,) * 2)
        self.cell_px = np.maximum(np.rint(CELL_M / self.spacing_m), 1).astype(int)  # down, and across
        self.side_px, self.scene_side_px = np.ceil(geometry.sides_px(self.spacing_m)).astype(int)
        self.alignment = math.lcm(*self.cell_px.tolist())
        # A chip's pixels depend on the candidates that reach into it, and each of those on its own patch.
        self.margin = int((self.side_px // 2 + (2 * REACH + 4) * self.cell_px).max())
        self.values, self.scale = scene.sample[scene.has_data(scene.sample)], scene.scale
        if self.values.dtype.kind == "c":
            self.values, self.scale = np.abs(self.values), "magnitude"
        elif self.scale is None and guess_scale(self.values) == "db":
            self.scale = "db"
        geometry.check(Chip(self.values[None], float(self.spacing_m.max()), scale=self.scale))
        if self.scale == "db":
            self._middle_db = np.float32(np.median(self.values))
            whole_numbers = self.values.dtype.kind != "f"
            self._db_per_unit = db_per_unit(self.values[None].astype(np.float32), whole_numbers)

    def vehicles(self, tile: Tile) -> Targets:
        roots = self._roots(tile.pixels)
        candidates = self._candidates(roots)
        usable = self.scene.has_data(tile.pixels) | (tile.pixels.dtype == np.uint8)  # where black is a shadow
        for left, top, right, bottom in (c.box for c in candidates if c.strength_db >= LEAST_DB):
            down, across = self.cell_px
            usable[max(top - down, 0) : bottom + down, max(left - across, 0) : right + across] = False
        boxes = np.reshape([candidate.box for candidate in candidates], (-1, 4)) + (tile.left, tile.top) * 2
        owned = tile.owns(*((boxes[:, :2] + boxes[:, 2:]) / 2).T)
        own = [candidate for candidate, is_own in zip(candidates, owned, strict=True) if is_own]
        parts = (own[start : start + CHIPS_AT_ONCE] for start in range(0, len(own), CHIPS_AT_ONCE))
        chips = ([self._cut_out(tile.pixels, usable, c.box) for c in part] for part in parts)
        return self._judged(own, chips, tile, roots)

    def only_vehicle(self, window: tuple[slice, slice]) -> Targets:
        """Of a chip that was padded. Its box is that of the strongest candidate, or else of the chip."""
        tile = self.scene.tile(window)
        roots = self._roots(tile.pixels)
        whole = Candidate((0, 0, roots.shape[1], roots.shape[0]), 0)
        best = max([whole, *self._candidates(roots)], key=lambda candidate: candidate.strength_db)
        median = tile.pixels.dtype.type(np.median(self.values))
        chip = self._chip(np.where(np.isfinite(tile.pixels), tile.pixels, median))
        found = self._judged([best], iter([[chip]]), tile, roots[:0] if best is whole else roots)
        return replace(found, columns={**found.columns, "detected": np.ones(found.size, bool)})

    def _roots(self, pixels: Array) -> Array:
        """The square roots of the magnitudes, in which single bright scatterers count for little."""
        if self.scale == "db":
            values = to_magnitudes(pixels - self._middle_db, "db", self._db_per_unit, 0.5)
        else:
            values = to_magnitudes(pixels, self.scale or "magnitude", exponent=0.5)
        return np.where(self.scene.has_data(pixels), values, 0)

    def _candidates(self, roots: Array) -> list[Candidate]:
        (down, across), (rows, columns) = self.cell_px.tolist(), roots.shape // self.cell_px
        strips = reduce(np.add, (roots[n : rows * down : down] for n in range(down)))
        sums = reduce(np.add, (strips[:, n : columns * across : across] for n in range(across)))
        found, bright_px = [], math.ceil(BRIGHT_AREA_M2 / self.spacing_m.prod())
        for box, ground in spots(sums / (down * across)):
            left, top, right, bottom = np.multiply(box, (across, down) * 2).tolist()
            level = np.sort(roots[top:bottom, left:right], None)[-bright_px:][0]
            found.append(Candidate((left, top, right, bottom), 40 * math.log10(max(level / ground, 1))))
        return [candidate for candidate in found if candidate.strength_db >= WEAKEST_DB]

    def _cut_out(self, pixels: Array, usable: Array, box: tuple[int, int, int, int]) -> Chip:
        """A chip about the box. Other vehicles, no-data and what is beyond the edge become ground."""
        left, top, right, bottom = box
        rows, columns = (
            np.arange(side) + (ends - side) // 2
            for side, ends in zip(self.side_px, (top + bottom, left + right), strict=True)
        )
        window = np.ix_(rows.clip(0, len(pixels) - 1), columns.clip(0, pixels.shape[1] - 1))
        inside = (window[0] == rows[:, None]) & (window[1] == columns)
        chip, ground = pixels[window], usable[window] & inside
        near = self.cell_px
        own_rows = (top - near[0] <= rows) & (rows < bottom + near[0])
        own = own_rows[:, None] & (left - near[1] <= columns) & (columns < right + near[1])
        blank = ~(ground | (own & inside & (self.scene.has_data(chip) | (chip == 0))))
        chip[blank] = np.random.default_rng(0).choice(chip[ground] if ground.any() else [0], blank.sum())
        return self._chip(chip)

    def _chip(self, pixels: Array) -> Chip:
        real, scene = np.abs(pixels) if pixels.dtype.kind == "c" else pixels, self.scene
        chip = Chip(real, None, scene.depression_deg, scale=self.scale, shadow=scene.shadow)
        return Geometry.squared(chip, self.spacing_m)

    def _judged(
        self, candidates: list[Candidate], chips: Iterator[list[Chip]], tile: Tile, roots: Array
    ) -> Targets:
        parts = [self.pipeline.classify(part).columns for part in chips]
        if not parts:  # a chip of bare speckle gives the names of the columns
            speckle = np.random.default_rng(0).rayleigh(size=(64, 64)).astype(np.float32)
            verdicts = self.pipeline.classify([Chip(speckle, scale="magnitude", shadow="up")])
            parts = [{name: column[:0] for name, column in verdicts.columns.items()}]
        strength_db = np.array([candidate.strength_db for candidate in candidates])
        boxes = np.reshape([candidate.box for candidate in candidates], (-1, 4))
        columns = dict(zip(("left", "top", "right", "bottom"), boxes.T, strict=True))
        columns["score"] = (1 / (1 + np.exp((LEAST_DB - strength_db) / SCORE_WIDTH_DB))).round(4)
        columns |= {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        columns["detected"] = strength_db >= LEAST_DB
        return Targets.of_tile(self.pipeline.model.id, columns, tile, roots)


def _padded_chip(scene: Scene, scene_side_px: Array) -> tuple[slice, slice] | None:
    """The window of an image that is no larger than a chip once its flat or repeated borders are cut."""
    if max(scene.shape) > LONGEST_PADDED_PX:
        return None
    rows, columns = scene.shape
    if (scene_side_px > scene.shape).all():
        return slice(0, rows), slice(0, columns)
    changes = np.zeros(rows, bool), np.zeros(columns, bool)  # whether each differs from the one before
    for top in range(0, rows, ROWS_AT_ONCE):
        first = max(top - 1, 0)
        pixels = np.nan_to_num(scene.read(slice(first, min(top + ROWS_AT_ONCE, rows)), slice(0, columns)))
        changes[0][first + 1 : first + len(pixels)] = (pixels[1:] != pixels[:-1]).any(1)
        changes[1][1:] |= (pixels[:, 1:] != pixels[:, :-1]).any(0)
        places = [np.flatnonzero(along) for along in changes]
        if any(len(own) and np.ptp(own) >= side for own, side in zip(places, scene_side_px, strict=True)):
            return None
    down, across = (slice(int(own[0]), int(own[-1])) if len(own) > 1 else slice(0, 1) for own in places)
    return down, across
