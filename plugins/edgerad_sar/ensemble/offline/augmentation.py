"""Cheap changes that are made afresh to each batch, (image, 1, range, cross-range), on top of the copies.

Places and lengths are in half-sides of the image, from its middle.
"""

import math

import torch
from torch import Tensor
from torch.nn import functional

from edgerad_sar.training.copies import field_taps
from edgerad_sar.training.fitting import NO_CLASS

CHIMERAS = 24  # in a batch
VEHICLE_ROW = 0.22  # where the extractor puts the vehicle
SEAM = 1 / 12  # the width over which a chimera's halves blend
MOST_SPECKLE = 0.5  # the spread of the new speckle, as a share of a pixel's level
GROUND_LEVEL = 0.15  # what the ground counts as in that, where the vehicle is about 1
GRAINS = 32  # independent values of the speckle along a side
MOST_SHIFT = 1 / 16  # as registration is never exact
WARP = 0.015  # the spread of each image's stretch and shear


def with_chimeras(images: Tensor, truth: Tensor) -> tuple[Tensor, Tensor]:
    """The first few become half one vehicle and half another, and have no class if those differ.

    So a class needs all of its vehicle, and an untrained vehicle that shares a part gets none.
    """
    first, second = slice(CHIMERAS), slice(CHIMERAS, 2 * CHIMERAS)
    places, angle = torch.linspace(-1, 1, images.shape[-1]), 2 * math.pi * torch.rand(CHIMERAS, 1, 1, 1)
    half = torch.sigmoid((places * angle.cos() + (places[:, None] - VEHICLE_ROW) * angle.sin()) / SEAM)
    images[first] = images[first].lerp(images[second], half)
    truth[first] = truth[first].where(truth[first] == truth[second], NO_CLASS)
    return images, truth


def respeckled(images: Tensor) -> Tensor:
    """No copy is then seen twice, so the network cannot know one vehicle of a kind by its glints."""
    taps = torch.from_numpy(field_taps(images.shape[-1], GRAINS))
    grains = MOST_SPECKLE * torch.rand(len(images), 1, 1, 1) * torch.randn(len(images), 1, GRAINS, GRAINS)
    return images + (images.relu() + GROUND_LEVEL) * (taps @ grains @ taps.T)


def moved(images: Tensor, mirror: bool) -> Tensor:
    """All are shifted and warped a little, and every second one may be mirrored."""
    count, side = len(images), images.shape[-1]
    maps = WARP * torch.randn(count, 2, 3) + torch.eye(2, 3)
    maps[..., 2].uniform_(-MOST_SHIFT, MOST_SHIFT)
    if mirror:
        maps[::2, 0] *= -1
    # One product with the unmoved grid, which is several times as fast as `affine_grid` on the batch.
    unmoved = functional.affine_grid(torch.eye(2, 3)[None], [1, 1, side, side], align_corners=False)
    grid = maps.view(-1, 3) @ functional.pad(unmoved.view(-1, 2), (0, 1), value=1).T
    grid = grid.view(count, 2, side, side).permute(0, 2, 3, 1)
    return functional.grid_sample(images, grid, padding_mode="border", align_corners=False)
