"""The loss: each labelled box teaches the cells near its centre that already fit it best.

This is task-aligned assignment (Feng et al., TOOD, ICCV 2021). A cell's score learns to be its box's overlap
with the truth, so that the best box also ranks first.
"""

import torch
from torch import Tensor
from torch.nn import functional

from edgerad_scenes.network import STRIDE
from edgerad_scenes.offline.network import boxes_of

REACH = 2  # cells, each way from a box's centre, that may answer for it
LEAST_HALF_SIDE = 6.0  # pixels: cells this near the centre may answer even where the box is smaller
OVERLAP_POWER, SCORE_POWER = 4.0, 0.5  # a cell's fit is overlap ** 4 * score ** 0.5
BOX_WEIGHT = 4.0  # of the boxes' loss against the scores'


def overlaps(first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
    """Intersection over union of boxes (..., 4), and its generalised form, which also ranks boxes apart."""
    shared = (first[..., 2:].minimum(second[..., 2:]) - first[..., :2].maximum(second[..., :2])).clamp(min=0)
    hull = first[..., 2:].maximum(second[..., 2:]) - first[..., :2].minimum(second[..., :2])
    union = _area(first[..., 2:] - first[..., :2]) + _area(second[..., 2:] - second[..., :2]) - _area(shared)
    plain = _area(shared) / union
    return plain, plain - 1 + union / _area(hull)


def _area(sides: Tensor) -> Tensor:
    return sides[..., 0] * sides[..., 1]


def detection_loss(outputs: Tensor, truth: Tensor) -> Tensor:
    """`outputs` is the network's. `truth` is (box, 6): image, class, left, top, right, bottom.

    A class of -1 marks a box that is mostly cut off: its cells learn nothing.
    """
    outputs = outputs.permute(0, 2, 3, 1)
    logits = outputs[..., 4:]
    counted = torch.ones_like(logits)
    for image, _, left, top, right, bottom in truth[truth[:, 1] < 0].int().tolist():
        counted[image, top // STRIDE : bottom // STRIDE + 1, left // STRIDE : right // STRIDE + 1] = 0
    truth = truth[truth[:, 1] >= 0]
    images, classes, boxes = truth[:, :1].long(), truth[:, 1:2].long(), truth[:, None, 2:]
    cells, allowed = _cells_near(boxes, outputs.shape[1])
    places = images, cells[..., 1], cells[..., 0]
    overlap, generalised = overlaps(boxes_of(outputs[places], cells), boxes)
    with torch.no_grad():
        numbers = (images * outputs.shape[1] + cells[..., 1]) * outputs.shape[2] + cells[..., 0]
        claims = (overlap + 1e-3) * allowed
        best = claims.new_zeros(logits[..., 0].numel())
        best = best.scatter_reduce(0, numbers.ravel(), claims.ravel(), "amax")
        claims *= claims == best[numbers]  # a cell between two boxes answers for one
        fits = claims**OVERLAP_POWER * logits[(*places, classes)].sigmoid() ** SCORE_POWER
        shares = fits / fits.amax(1, keepdim=True).clamp(min=1e-30)
        wanted = shares * claims.amax(1, keepdim=True).clamp(0.2, 1)
        targets = torch.zeros_like(logits).index_put_((*places, classes), wanted, accumulate=True)
        counted[targets > 0] = 1
    scores = functional.binary_cross_entropy_with_logits(logits, targets, counted, reduction="sum")
    return (scores + BOX_WEIGHT * ((1 - generalised) * wanted).sum()) / wanted.sum().clamp(min=len(outputs))


def _cells_near(boxes: Tensor, side: int) -> tuple[Tensor, Tensor]:
    """Cells (box, cell, 2) around each of `boxes` (box, 1, 4), and whether each lies in box and image."""
    centres, halves = (boxes[..., :2] + boxes[..., 2:]) / 2, (boxes[..., 2:] - boxes[..., :2]) / 2
    steps = torch.arange(-REACH, REACH + 1, device=boxes.device)
    cells = (centres / STRIDE).long() + torch.cartesian_prod(steps, steps)
    inside = ((cells + 0.5) * STRIDE - centres).abs() <= halves.clamp(min=LEAST_HALF_SIDE)
    return cells.clamp(0, side - 1), (inside & (cells >= 0) & (cells < side)).all(-1)
