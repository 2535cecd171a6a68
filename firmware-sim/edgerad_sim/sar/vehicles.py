"""Invented vehicles, built of boxes. Axes: forward, left and up from the middle of the footprint."""

import zlib
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from edgerad import Array
from edgerad_sim.noise import generator

_FACETS_PER_M2 = 40
_CENTRES_PER_M2 = 1.2
_FACES = np.array([[1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0], [0, 0, 1]])


class Box(NamedTuple):
    rear_m: float
    front_m: float
    width_m: float
    bottom_m: float
    top_m: float


_SHAPES: dict[str, tuple[Box, ...]] = {
    "bulldozer": (Box(-2.1, 1.7, 2.5, 0, 1.1), Box(-1.9, -0.4, 1.6, 1.1, 3.1), Box(2.2, 2.6, 3.6, 0, 1.3)),
    "carrier": (Box(-3.7, 3.7, 2.8, 0, 1.8), Box(0.7, 1.9, 1.2, 1.8, 2.3)),
    "howitzer": (
        Box(-3.6, 3.6, 2.9, 0, 1.5),
        Box(-3.2, -0.3, 2.6, 1.5, 2.8),
        Box(-0.3, 3.9, 0.25, 2.1, 2.35),
    ),
    "pickup": (Box(-2.6, 2.6, 1.9, 0, 1.0), Box(-0.4, 1.3, 1.7, 1.0, 1.8)),
    "tank": (Box(-3.4, 3.4, 3.6, 0, 1.4), Box(-1.2, 1.3, 2.4, 1.4, 2.2), Box(1.3, 6.0, 0.22, 1.7, 1.92)),
    "truck": (Box(-3.6, 3.5, 2.4, 0, 1.2), Box(-3.6, 0.3, 2.5, 1.2, 3.3), Box(0.9, 2.3, 2.3, 1.2, 2.4)),
}
# The labels say that they are simulated, so that no answer on a real chip passes for a real vehicle's name.
_MARK = "simulated-"
VEHICLES = {_MARK + name: boxes for name, boxes in _SHAPES.items()}
# Never trained on: a model should answer that it does not know them.
STRANGERS: dict[str, tuple[Box, ...]] = {
    "ground": (),
    "hut": (Box(-1.3, 1.3, 2.6, 0, 1.0), Box(-0.5, 0.5, 1.0, 1.0, 1.6)),
}


class Points(NamedTuple):
    position_m: Array  # (point, 3)
    facing: Array  # (point, 3) unit vectors


@dataclass(frozen=True)
class Body:
    """What scatters: rough facets all over, and bright centres that each shine in a lobe of their own."""

    corners_m: Array  # (box, low/high, 3)
    facets: Points
    centres: Points
    centre_amplitude: Array
    centre_sharpness: Array  # of the lobe: 1 / its variance in radians


@cache
def body_of(name: str) -> Body:
    """The same body for a name in every run, whatever the seed of the chips."""
    name = name.removeprefix(_MARK)
    rng = generator(zlib.crc32(name.encode()))
    boxes = (_SHAPES | STRANGERS)[name]
    corners = [[(b.rear_m, -b.width_m / 2, b.bottom_m), (b.front_m, b.width_m / 2, b.top_m)] for b in boxes]
    corners_m = np.reshape(corners, (-1, 2, 3))
    position_m, facing = _scatter_over(corners_m, _CENTRES_PER_M2, rng)
    # Fittings form corners with the face that they stand on, so they look sideways even from a roof.
    facing = (facing + rng.normal(0, 0.6, facing.shape)) * [1, 1, 0.25]
    centres = Points(position_m, facing / np.linalg.norm(facing, axis=1, keepdims=True))
    amplitude, sharpness = rng.lognormal(0, 0.55, len(facing)), rng.lognormal(1.0, 0.9, len(facing))
    return Body(corners_m, _scatter_over(corners_m, _FACETS_PER_M2, rng), centres, amplitude, sharpness)


def _scatter_over(corners_m: Array, per_m2: float, rng: np.random.Generator) -> Points:
    """Points spread evenly at random just outside the sides and top of each box."""
    positions, facings = [np.empty((0, 3))], [np.empty((0, 3))]
    for low, high in corners_m:
        for face in _FACES:
            count = rng.poisson(per_m2 * np.prod((high - low)[face == 0]))
            inside = rng.uniform(low, high, (count, 3))
            positions.append(np.where(face == 0, inside, np.where(face > 0, high, low) + 0.01 * face))
            facings.append(np.tile(face, (count, 1)))
    return Points(np.concatenate(positions), np.concatenate(facings))
