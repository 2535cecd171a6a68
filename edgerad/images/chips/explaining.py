"""Draws a chip as the model saw it, with the parts that decided."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from edgerad.core import Array, Pipeline, naming, replacing
from edgerad.images.data.chips import Chip, middle
from edgerad.images.scales import peak_of_one

SHOWN_PX = 96  # the side of the chip's middle part, which is drawn and tested
PATCH_PX, STEP_PX = 8, 4  # the side of the square that is hidden, and how far it moves
ZOOM, CAPTION_PX = 4, 44  # the picture's enlargement, and the height of its caption
FOR, AGAINST = (255, 70, 0), (0, 140, 255)  # the RGB tints of evidence for and against the class
FAINTEST_FULL = 0.1  # of the lead; smaller effects are drawn faintly, even if there are no greater ones


def evidence(pipeline: Pipeline, chip: Chip, best: str) -> Array:
    """(row, column): the share of the class's lead over its closest rival that hiding each part takes away.

    The chip is in the model's geometry, and a hidden part looks like even ground.
    """
    model, pixels = pipeline.model, peak_of_one(chip.pixels)
    shape = middle(pixels, SHOWN_PX).shape
    rows, columns = (range(0, max(side - PATCH_PX, 0) + 1, STEP_PX) for side in shape)
    patches = [np.s_[top : top + PATCH_PX, left : left + PATCH_PX] for top in rows for left in columns]
    ground, own = np.median(pixels), list(model.classes).index(best)

    def lead(patch: Any) -> float:
        hidden = pixels.copy()
        middle(hidden, SHOWN_PX)[patch] = ground
        scores = model.score(pipeline.extractor.extract([replace(chip, pixels=hidden)]).astype(np.float32))[0]
        return scores[own] - np.delete(scores[: len(model.classes)], own).max()

    whole = lead(np.s_[:0])
    losses, counts = np.zeros((2, *shape))
    if whole > 0:  # an empty chip has no scores
        for patch in patches:
            losses[patch] += 1 - np.nan_to_num(lead(patch)) / whole
            counts[patch] += 1
    return losses / np.maximum(counts, 1)


def explain(pipeline: Pipeline, chip: Chip, record: dict[str, Any], path: Path) -> None:
    """Save a PNG of the chip beside the same chip tinted with its `evidence`."""
    shares = evidence(pipeline, chip, record["best"])[..., None]
    grey = 255 * np.sqrt(peak_of_one(middle(chip.pixels, SHOWN_PX)))[..., None].repeat(3, 2)
    tint = 0.7 * np.abs(shares) / max(np.abs(shares).max(), FAINTEST_FULL)
    panels = np.hstack([grey, (1 - tint) * grey + tint * np.where(shares > 0, FOR, AGAINST)])
    panels = panels.astype(np.uint8).repeat(ZOOM, 0).repeat(ZOOM, 1)
    picture = Image.new("RGB", (2 * ZOOM * SHOWN_PX, len(panels) + CAPTION_PX))
    picture.paste(Image.fromarray(panels), (0, CAPTION_PX))
    verdict = record["label"] or f"unknown, closest to {record['best']}"
    caption = (
        f"{Path(record['input']).name}: {verdict}, confidence {record['confidence'] or 0:.2f}\n"
        f"Left: as the model saw it. Right: red speaks for {record['best']}, and blue against it."
    )
    ImageDraw.Draw(picture).text((6, 4), caption, font_size=14)
    with naming(path), replacing(path) as file:
        picture.save(file, "PNG")
