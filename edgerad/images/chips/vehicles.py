"""Vehicles in an image much larger than a chip: each is found, cut out and judged by the chip model."""

import logging
import math
from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from edgerad.core import Array, Pipeline, batches, progress
from edgerad.images.chips.geometry import SAME_SIZE, Geometry, resampled
from edgerad.images.chips.large_images import chip_side_px, padded_chip
from edgerad.images.chips.spotting import CELL_M, REACH, Spot, spots
from edgerad.images.chips.storage import db_per_unit, is_mostly_negative, likely_scales, magnitudes
from edgerad.images.data.chips import Chip
from edgerad.images.data.scenes import Scene, Tile
from edgerad.images.data.targets import CORNERS, Targets

log = logging.getLogger("edgerad")

# A candidate's strength is the level that BRIGHT_AREA_M2 of it exceed, in decibels over its surroundings.
BRIGHT_AREA_M2 = 1.3
WEAKEST_DB, LEAST_DB = 11.5, 14.5  # of a weak candidate, and of one that is reported
SCORE_WIDTH_DB = 3.0  # of the logistic curve from strength to a score, which is a half at LEAST_DB
CHIPS_AT_ONCE = 64
_ROOT_EXPONENTS = {"magnitude": 0.5, "power": 0.25, "quarter-power": 1.0}


class Candidate(NamedTuple):
    box: tuple[int, int, int, int]  # left, top, right, bottom, in the tile's pixels
    strength_db: float


def find_vehicles(pipeline: Pipeline, scene: Scene) -> Targets:
    finder = _Finder(pipeline, scene)
    if window := padded_chip(scene, finder.side_px):
        return finder.only_vehicle(window)
    count, found = len(scene.cores(finder.margin, finder.alignment)), []
    tiles: Iterator[Tile] = scene.tiles(finder.margin, finder.alignment)
    for tile in progress(tiles, scene.name, count) if count > 1 else tiles:
        found.append(finder.vehicles(tile))
        pipeline.after_batch()
    vehicles = Targets.joined(found)
    named = any(vehicles.columns["label"][vehicles.detected])
    if not (named or finder.scale) and likely_scales(finder.values[None]) != ["magnitude"]:
        log.warning("%s: no vehicle was named; if its pixels are not magnitudes, give --scale", scene.name)
    return vehicles


class _Finder:
    def __init__(self, pipeline: Pipeline, scene: Scene) -> None:
        self.pipeline, self.scene, expects = pipeline, scene, pipeline.model.expects
        geometry = Geometry.of(expects)
        self.spacing_m = np.array(scene.pixel_spacing_m() or (geometry.pixel_spacing_m,) * 2)
        self.cell_px = np.maximum(np.rint(CELL_M / self.spacing_m), 1).astype(int)  # down, and across
        self.side_px = np.ceil(chip_side_px(expects) * geometry.pixel_spacing_m / self.spacing_m).astype(int)
        self.alignment = math.lcm(*self.cell_px.tolist())
        # A chip's pixels depend on the candidates that reach into it, and each of those on its own patch.
        self.margin = int((self.side_px // 2 + (2 * REACH + 4) * self.cell_px).max())
        self.values, self.scale = scene.sample[scene.has_data(scene.sample)], scene.scale
        if self.values.dtype.kind == "c":
            self.values, self.scale = np.abs(self.values), "magnitude"
        elif self.scale is None and is_mostly_negative(self.values):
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
        chips = (
            [self._cut_out(tile.pixels, usable, c.box) for c in part] for part in batches(own, CHIPS_AT_ONCE)
        )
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
        with np.errstate(all="ignore"):
            values = (np.abs(pixels) if pixels.dtype.kind == "c" else pixels).astype(np.float32)
            if self.scale == "db":
                log_root_per_unit = np.float32(self._db_per_unit * math.log(10) / 40)
                values = np.exp((values - self._middle_db) * log_root_per_unit)
            else:
                values = np.maximum(values, 0) ** np.float32(_ROOT_EXPONENTS[self.scale or "magnitude"])
        return np.where(self.scene.has_data(pixels), values, 0)

    def _candidates(self, roots: Array) -> list[Candidate]:
        (down, across), (rows, columns) = self.cell_px.tolist(), roots.shape // self.cell_px
        strips = reduce(np.add, (roots[n : rows * down : down] for n in range(down)))
        sums = reduce(np.add, (strips[:, n : columns * across : across] for n in range(across)))
        found = (self._candidate(spot, roots) for spot in spots(sums / (down * across)))
        return [candidate for candidate in found if candidate.strength_db >= WEAKEST_DB]

    def _candidate(self, spot: Spot, roots: Array) -> Candidate:
        left, top, right, bottom = (np.tile(self.cell_px[::-1], 2) * spot.box).tolist()
        levels = np.sort(roots[top:bottom, left:right], None)
        level = levels[-min(math.ceil(BRIGHT_AREA_M2 / self.spacing_m.prod()), len(levels))]
        return Candidate((left, top, right, bottom), 40 * math.log10(max(level / spot.ground, 1)))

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
        own = (
            ((top - near[0] <= rows) & (rows < bottom + near[0]))[:, None]
            & (left - near[1] <= columns)
            & (columns < right + near[1])
        )
        blank = ~(ground | (own & inside & (self.scene.has_data(chip) | (chip == 0))))
        chip[blank] = np.random.default_rng(0).choice(chip[ground] if ground.any() else [0], blank.sum())
        return self._chip(chip)

    def _chip(self, pixels: Array) -> Chip:
        scene, finest_m = self.scene, float(self.spacing_m.min())
        chip = Chip(np.abs(pixels) if pixels.dtype.kind == "c" else pixels, finest_m, scene.depression_deg)
        chip = chip.stating({"scale": self.scale, "shadow": scene.shadow})
        if self.spacing_m.max() < SAME_SIZE * finest_m:
            return chip
        square = resampled(magnitudes(chip.pixels, chip.scale or "magnitude"), *self.spacing_m / finest_m)
        return replace(chip, pixels=square, scale="magnitude")

    def _judged(
        self, candidates: list[Candidate], chips: Iterator[list[Chip]], tile: Tile, roots: Array
    ) -> Targets:
        parts = [self.pipeline.classify(part).columns for part in chips]
        # With no chip, one of bare speckle gives the names of the columns.
        parts = parts or [{name: column[:0] for name, column in self._of_speckle().items()}]
        strength_db = np.array([candidate.strength_db for candidate in candidates])
        columns = dict(zip(CORNERS, np.reshape([c.box for c in candidates], (-1, 4)).T, strict=True))
        columns["score"] = (1 / (1 + np.exp((LEAST_DB - strength_db) / SCORE_WIDTH_DB))).round(4)
        columns |= {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        columns["detected"] = strength_db >= LEAST_DB
        return Targets.of_tile(self.pipeline.model.id, columns, tile, roots)

    def _of_speckle(self) -> dict[str, Array]:
        speckle = np.random.default_rng(0).rayleigh(size=(64, 64)).astype(np.float32)
        return dict(self.pipeline.classify([Chip(speckle, scale="magnitude", shadow="up")]).columns)
