"""Training batches: crops of labelled pictures at other scales and angles, with more of what is hard."""

from itertools import pairwise, product

import numpy as np
from PIL import Image

from edgerad import Array, SeaLevel
from edgerad_scenes.offline import harbours, looks

SIDE = 256  # of a crop, in pixels
ZOOMS, ZOOM_SHARES = ((0.25, 0.6), (0.6, 1.5), (1.5, 2.4)), (0.17, 0.77, 0.06)  # ranges, and how often
MOST_TURN = 0.4  # radians, beside flips and quarter turns; a box is only estimated after a turn
LEAST_SIDE = 2.5  # pixels: a box that shrinks below this on its longer side is not taught
LEAST_SHOWN = 0.4  # nor is one with less of its area in the crop
CLUTTER_WEIGHT = 5.0  # how much more often a picture full of land is drawn than one of open sea
MADE_UP_SHARE = 0.35  # of the panels get a crowd, and most of those a shore
PRODUCT_SHARE = 0.25  # of the panels are scaled by their sea, as a product is
LAND_SIDE = 96  # of the pieces of measured land that shores are covered with


class Source:
    """A labelled picture, with what is worth working out once."""

    def __init__(self, pixels: Array, boxes: Array, classes: Array) -> None:
        """uint8 (row, column) on the detector's scale, (box, 4) corners, and (box,) indices of classes."""
        self.picture = Image.fromarray(pixels)
        self.classes = classes
        self.centres = (boxes[:, :2] + boxes[:, 2:]) / 2
        self.shapes = np.array([_ellipse(pixels, box) for box in boxes]).reshape(-1, 2, 2)
        blocks = np.array(self.picture.reduce(8), np.float32)
        sea = np.percentile(blocks, 10)
        for left, top, right, bottom in np.maximum(boxes // 8 + [-1, -1, 2, 2], 0).astype(int):
            blocks[top:bottom, left:right] = sea
        bright = blocks > 1.6 * sea + 25
        self.clutter = np.argwhere(bright)[:, ::-1] * 8.0 + 4  # (place, 2) column, row
        self.weight = (1 + CLUTTER_WEIGHT * min(bright.mean() / 0.08, 1)) * (1 + len(self.classes)) ** 0.4
        self.weight *= max(pixels.size / 512**2, 1) ** 0.5
        self.is_open_sea = bright.mean() < 0.01 and sea < 60
        side, self.land = LAND_SIDE // 8, []
        for row, column in product(*(range(0, length - side, side // 2) for length in blocks.shape)):
            part = blocks[row : row + side, column : column + side]
            if (part > 1.3 * sea + 8).mean() > 0.85 and (part != sea).all() and np.median(part) < 150:
                self.land.append(pixels[8 * row :, 8 * column :][:LAND_SIDE, :LAND_SIDE])

    def somewhere(self, random: np.random.Generator) -> Array:
        """A place worth looking at: a target, bright clutter, or anywhere."""
        draw = random.random()
        places = self.centres if draw < 0.7 else self.clutter if draw < 0.92 else ()
        return places[random.integers(len(places))] if len(places) else random.random(2) * self.picture.size


def _ellipse(pixels: Array, box: Array) -> Array:
    """S of the ellipse x' S^-1 x = 1 that touches the sides of the box and leans as its bright pixels do.

    After a linear map A the box's half sides are the roots of the diagonal of A S A'.
    """
    left, top, right, bottom = np.maximum(box, 0).astype(int)
    power = pixels[top:bottom, left:right].astype(float) ** 2
    lean = 0.0
    if min(power.shape) > 2:
        weights = np.maximum(power - power.mean(), 0).ravel() + 1e-3
        spread = np.cov(np.indices(power.shape).reshape(2, -1), aweights=weights, ddof=0)
        lean = np.clip(spread[0, 1] / np.sqrt(spread[0, 0] * spread[1, 1]), -0.9, 0.9)
    halves = (box[2:] - box[:2]) / 2
    return np.outer(halves, halves) * [[1, lean], [lean, 1]]


class Crops:
    """A batch depends only on the seed and its number, so a resumed run sees what an unbroken one would."""

    def __init__(self, sources: list[Source], seed: int, plain_share: float = 0) -> None:
        self._sources, self._seed, self._plain_share = sources, seed, plain_share
        weights = np.cumsum([source.weight for source in sources])
        self._shares = weights / weights[-1]
        land = [piece for source in sources for piece in source.land]
        random = np.random.default_rng(seed)
        self._textures = looks.Textures(random, land)
        self._seas = [source for source in sources if source.is_open_sea]
        cutouts = (
            harbours.cutout(source.picture, *target)
            for source in sources
            for target in zip(source.centres, source.shapes, source.classes, strict=True)
        )
        self._cutouts = list(filter(None, cutouts))
        # A drawn hull has no class but the only one.
        if not any(source.classes.any() for source in sources):
            self._cutouts += [harbours.hull(random) for _ in range(len(self._cutouts) // 2)]

    def batch(self, number: int, size: int) -> tuple[Array, Array]:
        """Brightness (crop, 1, row, column), and (box, 6): crop, class or -1, left, top, right, bottom."""
        random = np.random.default_rng([self._seed, number])
        pixels, truth = np.empty((size, 1, SIDE, SIDE), np.float32), []
        for index in range(size):
            for top, bottom, left, right in _panels(random):
                panel, classes, boxes = self._panel(right - left, bottom - top, random)
                np.clip(panel, 0, 1, out=pixels[index, 0, top:bottom, left:right])
                truth.append(np.c_[np.full(len(boxes), index), classes, boxes + np.tile([left, top], 2)])
        return pixels, np.concatenate(truth).astype(np.float32)

    def _panel(self, width: int, height: int, random: np.random.Generator) -> tuple[Array, Array, Array]:
        if self._plain_share and random.random() < self._plain_share:
            source = self._sources[np.searchsorted(self._shares, random.random())]
            return _cut(source, np.array([width, height]), looks.log_uniform(random, 0.8, 1.3), random)
        is_made_up = random.random() < MADE_UP_SHARE and self._cutouts and self._seas
        source = self._sources[np.searchsorted(self._shares, random.random())]
        source = self._seas[random.integers(len(self._seas))] if is_made_up else source
        zoom = looks.log_uniform(random, *ZOOMS[random.choice(len(ZOOMS), p=ZOOM_SHARES)])
        pixels, classes, boxes = _cut(source, np.array([width, height]), zoom, random)
        if zoom < 0.6:  # shrinking a clipped picture dims what a coarser radar would still show as white
            pixels *= 1 + random.uniform(0, 2.5) * pixels
        if is_made_up:
            pixels, classes, boxes = self._harbour(pixels, classes, boxes, random)
        if random.random() < (0.5 if zoom < 0.6 else 0.12):
            for box in boxes[(classes >= 0) & (random.random(len(boxes)) < 0.6)][:4]:
                looks.add_sidelobes(pixels, box, random)
        if random.random() < 0.04:
            looks.add_breakwater(pixels, random)
        pixels = looks.relight(pixels, self._textures, random)
        if random.random() < PRODUCT_SHARE:
            pixels = pixels + np.float32(1 / 255)
            pixels = SeaLevel.of(pixels, None, "magnitude").brightness(pixels)
        if random.random() < (0.2 if zoom < 0.6 else 0.07):
            classes, boxes = self._cover(pixels, classes, boxes, random)
        return pixels, classes, boxes

    def _harbour(
        self, pixels: Array, classes: Array, boxes: Array, random: np.random.Generator
    ) -> tuple[Array, Array, Array]:
        """Adds a crowd and perhaps land to open sea, which half of the time is plain speckle instead."""
        textures = self._textures
        if random.random() < 0.5:
            speckle = textures.piece(textures.speckle, pixels.shape, random)
            pixels = speckle * looks.log_uniform(random, 0.03, 0.16)
            classes, boxes = classes[:0], boxes[:0]
        afloat = np.full(pixels.shape, np.float32(SIDE))
        if random.random() < 0.75:
            afloat = harbours.shores(pixels.shape, random)
            for left, top, right, bottom in boxes.astype(int):  # the picture's own targets stay on water
                rows, columns = np.ogrid[-top : len(pixels) - top, -left : pixels.shape[1] - left]
                apart = np.hypot(rows - (bottom - top) / 2, columns - (right - left) / 2)
                np.maximum(afloat, 0.6 * np.hypot(bottom - top, right - left) - apart, out=afloat)
            harbours.add_land(pixels, afloat, textures.land(pixels.shape, random), random)
        if random.random() < 0.5:
            harbours.add_decoys(pixels, afloat, self._cutouts, textures, random)
        more_classes, more_boxes = harbours.add_crowd(pixels, afloat, boxes, self._cutouts, textures, random)
        return pixels, np.r_[classes, more_classes], np.r_[boxes, more_boxes]

    def _cover(
        self, pixels: Array, classes: Array, boxes: Array, random: np.random.Generator
    ) -> tuple[Array, Array]:
        """Hides one side under a black or white border or a town, and returns the labels that remain."""
        angle, (height, width) = random.uniform(0, 2 * np.pi), pixels.shape
        angle -= angle % (np.pi / 2) * (random.random() < 0.3)
        offset = random.uniform(-0.2, 0.5) * min(height, width)

        def beyond(columns: Array, rows: Array) -> Array:
            return (columns - width / 2) * np.cos(angle) > offset - (rows - height / 2) * np.sin(angle)

        town = self._textures.land(pixels.shape, random) * looks.log_uniform(random, 0.12, 0.9)
        cover = town if random.random() < 0.5 else float(random.random() < 0.4)
        np.copyto(pixels, cover, where=beyond(np.arange(width), np.arange(height)[:, None]))
        corners = beyond(boxes[:, [0, 0, 2, 2]], boxes[:, [1, 3, 1, 3]]).sum(1)
        return np.where(corners > 1, -1, classes)[corners < 4], boxes[corners < 4]


def _panels(random: np.random.Generator) -> list[tuple[int, ...]]:
    """Top, bottom, left and right of one, two or four panels. Small ones spend fewer pixels on empty sea."""
    rows, columns = (
        [0, int(random.integers(80, SIDE - 80)), SIDE] if random.random() < 0.45 else [0, SIDE] for _ in "yx"
    )
    return [(*down, *across) for down, across in product(pairwise(rows), pairwise(columns))]


def _cut(source: Source, size: Array, zoom: float, random: np.random.Generator) -> tuple[Array, Array, Array]:
    """Pixels, classes and boxes of a zoomed, turned and flipped piece of `size` (width, height)."""
    turn = random.uniform(-MOST_TURN, MOST_TURN) if random.random() < 0.35 else 0.0
    turned = (harbours.rotation(turn) * random.choice([-1, 1], 2))[:: random.choice([-1, 1])]
    zooms = zoom * looks.log_uniform(random, 0.87, 1.15) ** np.array([1, -1])
    whole, reach = np.array(source.picture.size), abs(turned.T) @ size / 2 / zooms
    centre = source.somewhere(random) + turned.T @ (random.uniform(-0.4, 0.4, 2) * size) / zooms
    inset = np.minimum(reach * (0.7 if turn else 1), whole / 2)
    centre = np.clip(centre, inset, whole - inset)
    low, high = np.maximum(np.floor(centre - reach), 0), np.minimum(np.ceil(centre + reach), whole)
    # Zooming comes first and apart, because only `resize` averages the pixels that it drops.
    zoomed = np.maximum(np.ceil((high - low) * zooms), 1)
    method = Image.Resampling.NEAREST if zoom > 0.6 and random.random() < 0.2 else Image.Resampling.BICUBIC
    picture = source.picture.resize((int(zoomed[0]), int(zoomed[1])), method, (*low, *high))
    zooms = zoomed / (high - low)
    origin = np.round((centre - low) * zooms - turned.T @ size / 2)
    method = Image.Resampling.BILINEAR if turn else Image.Resampling.NEAREST
    affine = np.c_[turned.T, origin].ravel().tolist()
    picture = picture.transform(tuple(size), Image.Transform.AFFINE, affine, method)

    centres = ((source.centres - low) * zooms - origin) @ turned.T
    mapping = turned * zooms
    halves = np.sqrt(np.einsum("ij,bjk,ik->bi", mapping, source.shapes, mapping))
    boxes = np.clip(np.c_[centres - halves, centres + halves], 0, np.tile(size - 1e-3, 2))
    shown = (boxes[:, 2:] - boxes[:, :2]).prod(1) / np.maximum(4 * halves.prod(1), 1e-6)
    classes = np.where((shown > LEAST_SHOWN) & (2 * halves.max(1) > LEAST_SIDE), source.classes, -1)
    return np.asarray(picture) * np.float32(1 / 255), classes[shown > 0], boxes[shown > 0]
