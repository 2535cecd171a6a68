"""Makes up what labelled sets seldom show: rivers, coasts and anchorages, crowded with their own targets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from edgerad import Array
from edgerad_scenes.offline.looks import Textures, log_uniform

CUTOUT_LENGTH = 96  # pixels: a longer target is shrunk to this when it is cut out
LENGTHS, LARGE_LENGTHS = (6, 50), (50, 160)  # of a crowd's usual target, in pixels
MOST_TARGETS = 36  # tried in one crowd
BLUR = 1.6  # pixels that a box reaches beyond a target of no width


@dataclass(frozen=True)
class Cutout:
    """A target that stood clear of all else, lying along the rows, without its sea."""

    picture: Image.Image  # floats, whose bright parts are near 1
    halves: Array  # half its length and width
    class_index: int


def cutout(pixels: Image.Image, centre: Array, shape: Array, class_index: int) -> Cutout | None:
    """`shape` is the ellipse that fills the target's box."""
    squares, axes = np.linalg.eigh(shape)
    halves, axes = np.sqrt(squares[::-1]), axes[:, ::-1]
    size = np.ceil(2.6 * halves + 6).astype(int)
    reach = np.sqrt(np.diag(shape)) + 2
    if halves[0] < 6 or halves[1] < 1 or (centre < reach).any() or (centre + reach > pixels.size).any():
        return None
    mapping = np.c_[axes, centre - axes @ size / 2].ravel().tolist()
    turned = pixels.transform(tuple(size), Image.Transform.AFFINE, mapping, Image.Resampling.BILINEAR)
    values = np.asarray(turned)
    along, aside = (
        (np.arange(side) + 0.5 - side / 2) / (half + 1) for side, half in zip(size, halves, strict=True)
    )
    radii = (along**4 + aside[:, None] ** 4) ** 0.25
    sea, bright = np.percentile(values[radii > 1.1], 85), np.percentile(values[radii < 0.9], 85)
    if bright < 2.5 * sea + 20:
        return None
    clear = np.maximum(values - sea, 0) / (bright - sea) * np.clip((1.2 - radii) / 0.2, 0, 1)
    picture = Image.fromarray(clear.astype(np.float32))
    zoom = min(CUTOUT_LENGTH / 2 / halves[0], 1)
    return Cutout(picture.resize(tuple(np.ceil(size * zoom).astype(int))), halves * zoom, class_index)


def hull(random: np.random.Generator) -> Cutout:
    """A made-up one, from a barge to a slim ship with a bow, whose parts differ in brightness."""
    halves = CUTOUT_LENGTH / 2.6 / np.array([1, log_uniform(random, 2.2, 6)])
    size = np.ceil(2.4 * halves).astype(int)
    along, aside = (
        (np.arange(side) + 0.5 - side / 2) / half for side, half in zip(size, halves, strict=True)
    )
    beam = np.minimum((1 - along) * log_uniform(random, 2, 60), 1)
    inside = (abs(along) < 1) & (abs(aside[:, None]) < beam)
    parts = Image.fromarray(random.normal(0, random.uniform(0.1, 0.7), (3, 10)).astype(np.float32))
    deck = np.where(abs(aside[:, None] - 0.3) < 0.7, log_uniform(random, 0.35, 1), 1)
    values = 0.8 * inside * deck * np.exp(np.asarray(parts.resize(tuple(size))))
    return Cutout(Image.fromarray(values.astype(np.float32)), halves * [0.97, 1.1], 0)


def shores(shape: tuple[int, ...], random: np.random.Generator) -> Array:
    """About how many pixels each place lies from land, below 0 on it: a river, a coast or mostly land."""
    angle, rows, columns = random.uniform(0, 2 * np.pi), *np.ogrid[: shape[0], : shape[1]]
    inland = (columns - shape[1] / 2) * np.cos(angle) + (rows - shape[0] / 2) * np.sin(angle)
    inland = inland.astype(np.float32)
    for knots, bend in (3, 35), (9, 7), (40, 2):
        field = Image.fromarray(random.normal(0, random.uniform(0, bend), (knots, knots)).astype(np.float32))
        inland += np.asarray(field.resize((shape[1], shape[0]), Image.Resampling.BICUBIC))
    inland += random.uniform(-0.3, 0.3) * min(shape)
    kinds = log_uniform(random, 18, 100) - abs(inland), inland, inland - min(shape) / 2
    return kinds[random.choice(3, p=[0.55, 0.33, 0.12])]


def add_land(pixels: Array, afloat: Array, land: Array, random: np.random.Generator) -> None:
    """Lays `land`, whose median is near 1, where `afloat` is below 0."""
    if random.random() < 0.6:  # the sidelobes of a town haze the water, in streaks
        streaks = random.lognormal(0, 0.35, (len(pixels), 1)) + random.lognormal(0, 0.25, pixels.shape[1])
        pixels *= 1 + random.uniform(0, 0.6) * streaks * np.exp(-abs(afloat) / random.uniform(15, 90))
    sea = max(float(np.median(pixels[::8, ::8])), 0.055)
    land = land * min(sea * log_uniform(random, 1.8, 5), 0.6)
    if random.random() < 0.4:  # quays and cranes
        land *= 1 + random.uniform(0, 2) * (afloat > -random.uniform(2, 12))
    share = np.clip(0.5 - afloat / 2, 0, 1)
    pixels += share * (np.maximum(land, pixels * (random.random() < 0.5)) - pixels)


def add_decoys(
    pixels: Array, afloat: Array, cutouts: Sequence[Cutout], textures: Textures, random: np.random.Generator
) -> None:
    """Pastes what has a target's shape and is none: sheds well inland, and faint, smeared ghosts at sea."""
    usual, angle = log_uniform(random, *LENGTHS), random.uniform(0, np.pi)
    grain, sea = textures.piece(textures.speckle, pixels.shape, random), np.median(pixels[::8, ::8])
    for number, spot in enumerate(random.random((random.integers(3, 14), 2)) * pixels.shape[::-1]):
        target, depth = cutouts[int(random.integers(len(cutouts)))], afloat[int(spot[1]), int(spot[0])]
        zooms = usual / 2 / target.halves[0] * random.uniform([0.6, 0.2], [1.4, 1])
        if depth < -0.5 * usual - 6:
            _paste(pixels, target, spot, angle, zooms, grain, log_uniform(random, 0.4, 2))
        elif depth > 0 and not number:
            ghost = replace(target, picture=target.picture.reduce(4).resize(target.picture.size))
            _paste(pixels, ghost, spot, angle, zooms * [1, 2], grain**0.3, sea * random.uniform(0.8, 2.6))


def add_crowd(
    pixels: Array,
    afloat: Array,
    taken: Array,
    cutouts: Sequence[Cutout],
    textures: Textures,
    random: np.random.Generator,
) -> tuple[Array, Array]:
    """Pastes targets on the water, clear of the boxes `taken`, and returns their classes and boxes.

    They lie at anchor with one heading, or along the shore, and some side by side.
    """
    size, sea = np.array(pixels.shape[::-1]), float(np.median(pixels[::8, ::8]))
    usual = log_uniform(random, *(LARGE_LENGTHS if random.random() < 0.2 else LENGTHS))
    variety, swing = random.choice([1.25, 1.6, 3]), random.choice([0.02, 0.1, 0.3, 2])
    heading = random.uniform(0, 2 * np.pi) if random.random() < 0.75 else random.integers(4) * np.pi / 2
    gain = max(log_uniform(random, 0.6, 3), 4.5 * sea) * random.choice([1, 1, 1, 4])  # a product's are white
    count = int(min(log_uniform(random, 4, 2 * MOST_TARGETS), MOST_TARGETS, 2 + 0.6 * size.prod() / usual**2))
    middle, scatter = random.uniform(0.15, 0.85, 2) * size, usual * count**0.5 * log_uniform(random, 0.35, 2)
    places = np.argwhere(afloat[::3, ::3] > 1)[:, ::-1] * 3
    if not len(places):
        return np.empty(0, int), np.empty((0, 4))
    depths = afloat[places[:, 1], places[:, 0]]
    weights = np.exp(-np.square((places - middle) / scatter).sum(1) / 2) + 1e-3
    weights = np.cumsum(weights * (1 + random.choice([0, 8]) * (depths < 0.2 * usual + 2)))
    spots = places[np.searchsorted(weights, random.random(count) * weights[-1])] + random.random((count, 2))
    centres = list((taken[:, :2] + taken[:, 2:]) / 2)
    shapes = [np.diag(np.square(box[2:] - box[:2]) / 3 + 1) for box in taken]
    classes, boxes, beside = [], [], None
    grain = textures.piece(textures.speckle, pixels.shape, random) ** random.choice([0, 1, 1.5, 2])
    for spot in spots:
        target = cutouts[int(random.integers(len(cutouts)))]
        length = max(usual * log_uniform(random, 1 / variety, variety), 4.5)
        zooms = length / 2 / target.halves[0] * np.array([1, log_uniform(random, 0.45, 1.05)])
        halves, angle = np.hypot(target.halves * zooms, BLUR), heading + random.normal(0, swing)
        column, row = np.clip(spot, 4, size - 5).astype(int)
        if beside:
            neighbour, angle, apart = beside
            spot = neighbour + (apart + halves[1]) * np.array([-np.sin(angle), np.cos(angle)])
        elif afloat[row, column] < length / 2:
            across = afloat[row, column - 4] - afloat[row, column + 4]
            angle = np.arctan2(across, afloat[row + 4, column] - afloat[row - 4, column])
        beside = None
        turn = rotation(angle)
        shape = turn * halves**2 @ turn.T
        reach = np.sqrt(np.diag(shape))
        if (spot < 0.6 * reach).any() or (spot > size - 0.6 * reach - 1).any():
            continue
        if afloat[int(spot[1]), int(spot[0])] < 0.6 * halves[1] or _touches(spot, shape, centres, shapes):
            continue
        _paste(pixels, target, spot, angle, zooms, grain, gain * log_uniform(random, 0.65, 1.5))
        centres.append(spot)
        shapes.append(shape)
        classes.append(target.class_index)
        boxes.append(np.r_[spot - reach, spot + reach])
        if random.random() < 0.15 and length > 12:
            shifted = spot + turn[:, 0] * random.normal(0, 0.1 * length)
            beside = shifted, angle, halves[1] + random.uniform(0.5, 3)
    return np.array(classes, int), np.clip(np.reshape(boxes, (-1, 4)), 0, np.tile(size - 1e-3, 2))


def rotation(angle: float) -> Array:
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


def _touches(centre: Array, shape: Array, centres: Sequence[Array], shapes: Sequence[Array]) -> bool:
    """Whether an ellipse meets any other. For two that are alike, this is exact."""
    if not centres:
        return False
    apart = np.array(centres) - centre
    return bool(((apart * np.linalg.solve(2 * (shape + shapes), apart[..., None])[..., 0]).sum(1) < 1).any())


def _paste(
    pixels: Array, target: Cutout, centre: Array, angle: float, zooms: Array, grain: Array, gain: float
) -> None:
    turn, size = rotation(angle), np.maximum(np.round(target.picture.size * zooms), 2).astype(int)
    low = np.maximum(centre - abs(turn) @ size / 2, 0).astype(int)
    high = np.minimum(centre + abs(turn) @ size / 2 + 1, pixels.shape[::-1]).astype(int)
    mapping = np.c_[turn.T, turn.T @ (low - centre) + size / 2].ravel().tolist()
    picture = target.picture.resize(tuple(size), Image.Resampling.BILINEAR)
    picture = picture.transform(tuple(high - low), Image.Transform.AFFINE, mapping, Image.Resampling.BILINEAR)
    window = np.s_[low[1] : high[1], low[0] : high[0]]
    np.hypot(pixels[window], np.asarray(picture) * grain[window] * gain, out=pixels[window])
