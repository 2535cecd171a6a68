"""Makes a crop look as if another radar or processor had made it. Pixels are amplitudes, white at 1."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from edgerad import Array

TEXTURE_SIDE = 768  # of the random fields that crops take a piece of


def log_uniform(random: np.random.Generator, least: float, most: float) -> float:
    return float(least * (most / least) ** random.random())


class Textures:
    """Random fields, drawn once because drawing them costs more than the network does."""

    def __init__(self, random: np.random.Generator, land: Sequence[Array]) -> None:
        """`land` holds square pieces of measured land, if there are any."""
        self.speckle = [
            self._speckle(random, looks, grain) for looks in (1, 1, 2, 4, 10) for grain in (1, 1.6, 2.2)
        ]
        self.towns = [self._town(random) for _ in range(16)]
        self.towns += [self._mosaic(land, random) for _ in range(16 if land else 0)]

    def land(self, shape: tuple[int, ...], random: np.random.Generator) -> Array:
        """With a median near 1."""
        speckle = self.piece(self.speckle, shape, random) ** random.choice([0, 0.5, 1])
        return self.piece(self.towns, shape, random) ** log_uniform(random, 0.8, 1.7) * speckle

    def _mosaic(self, land: Sequence[Array], random: np.random.Generator) -> Array:
        """Pieces side by side, shrunk by up to three times."""
        count = int(TEXTURE_SIDE / len(land[0]) * log_uniform(random, 1, 3)) + 1
        pieces = [np.rot90(land[index], index) + 1.0 for index in random.integers(len(land), size=count**2)]
        pieces = [piece / np.median(piece[::4, ::4]) for piece in pieces]
        field = np.log(self._enlarged(np.block([pieces[row::count] for row in range(count)])))
        return np.exp(field * 0.55 / field.std())

    @staticmethod
    def _enlarged(field: Array) -> Array:
        picture = Image.fromarray(field.astype(np.float32))
        return np.asarray(picture.resize((TEXTURE_SIDE, TEXTURE_SIDE), Image.Resampling.BILINEAR))

    def _speckle(self, random: np.random.Generator, looks: int, grain: float) -> Array:
        return self._enlarged(np.sqrt(random.gamma(looks, 1 / looks, (int(TEXTURE_SIDE / grain),) * 2)))

    def _town(self, random: np.random.Generator) -> Array:
        """Land with a median near 1: patches of every size, and bright buildings of a few pixels."""
        level = np.zeros((TEXTURE_SIDE, TEXTURE_SIDE), np.float32)
        for grain in 1, 2, 4, 10, 30, 80:
            level += random.uniform(0.1, 0.4) * self._enlarged(
                random.normal(size=(TEXTURE_SIDE // grain,) * 2)
            )
        slimness = log_uniform(random, 0.05, 0.3)
        for _ in range(random.integers(100, 2500)):
            top, left = random.integers(TEXTURE_SIDE, size=2)
            height, width = random.geometric([0.3, slimness])
            level[top : top + height, left : left + width] += random.uniform(0.5, 2.4)
        level += (random.random(level.shape) < random.uniform(0, 0.03)) * random.uniform(1, 2.5)  # houses
        rim = TEXTURE_SIDE // 4
        wider = Image.fromarray(np.pad(level.clip(max=4), rim, "wrap"))
        turned = wider.rotate(random.uniform(0, 90), Image.Resampling.BILINEAR)
        return np.exp(np.asarray(turned)[rim:-rim, rim:-rim])

    @staticmethod
    def piece(fields: list[Array], shape: tuple[int, ...], random: np.random.Generator) -> Array:
        top, left = (random.integers(TEXTURE_SIDE - side) for side in shape)
        return fields[random.integers(len(fields))][top : top + shape[0], left : left + shape[1]]


def add_sidelobes(pixels: Array, box: Array, random: np.random.Generator) -> None:
    """Draws the cross of a strong scatterer through a bright pixel of `box`, which stays the right answer."""
    left, top, right, bottom = box.astype(int)
    inside = pixels[top : bottom + 1, left : right + 1]
    row, column = np.unravel_index((inside * random.uniform(0.7, 1, inside.shape)).argmax(), inside.shape)
    row, column = row + top, column + left
    reach = 80
    top, left = max(row - reach, 0), max(column - reach, 0)
    near = pixels[top : row + reach, left : column + reach]
    down = np.arange(top - row, top - row + near.shape[0], dtype=np.float32)[:, None]
    across = np.arange(left - column, left - column + near.shape[1], dtype=np.float32)
    slope = random.uniform(-0.25, 0.25) * (random.random() < 0.6)  # a map projection turns the cross
    strength, width = log_uniform(random, 1.5, 24), random.uniform(0.5, 1.3)
    for along, aside in (across, down - slope * across), (down, across + slope * down):
        ripple = 1 + random.uniform(0, 0.5) * np.cos(along * random.uniform(0.8, 3))
        fading = strength * random.uniform(0.4, 1) * ripple / (1.5 + abs(along)) * (1 - abs(along) / reach)
        np.hypot(near, fading / (1 + np.square(np.square(aside / width))), out=near)


def add_breakwater(pixels: Array, random: np.random.Generator) -> None:
    """Draws a long thin line, with gaps."""
    steps = np.arange(-200, 200, 0.7)
    steps = steps[abs(steps - random.uniform(-100, 100)) > random.uniform(0, 15)]
    angle = random.uniform(0, np.pi)
    places = (random.random(2) * pixels.shape + np.outer(steps, [np.sin(angle), np.cos(angle)])).astype(int)
    rows, columns = places[((places >= 0) & (places < np.array(pixels.shape) - 1)).all(1)].T
    for shift in range(random.integers(1, 3)):
        level = log_uniform(random, 0.1, 0.7)
        pixels[rows + shift, columns + shift] += level * random.rayleigh(0.8, len(rows))


def relight(pixels: Array, textures: Textures, random: np.random.Generator) -> Array:
    """Another gain, contrast, speckle and noise floor."""
    if random.random() < 0.3:
        pixels = pixels ** log_uniform(random, 0.55, 1.7)
    pixels = pixels * (log_uniform(random, 0.5, 2.2) if random.random() < 0.6 else 1)
    if random.random() < 0.15:
        pixels *= 0.4 + 0.6 * textures.piece(textures.speckle, pixels.shape, random)
    if random.random() < 0.2:
        noise = log_uniform(random, 0.02, 0.25) * min(float(pixels.max()), 1)
        pixels = np.sqrt(pixels**2 + (noise * textures.piece(textures.speckle, pixels.shape, random)) ** 2)
    return pixels
