"""What a SAR model's accuracy rests on, and how it falls with few training chips.

Usage: python benchmarks/sar_accuracy.py changes MODEL TEST
       python benchmarks/sar_accuracy.py few RECIPE TRAIN TEST [--per-class N]... [--seed 0]

TRAIN and TEST are folders of class folders, or CSV lists, of chips at least 128 pixels on a side.
`edgerad eval` gives the calibration error and the noise sweep.
"""

from pathlib import Path

import numpy as np
import typer
from scipy.ndimage import binary_dilation, gaussian_filter, label

import edgerad

SIDE, TILE = 128, 32
app = typer.Typer()


def read(path):
    entries = edgerad.find_chips(path, labelled=True)
    return [edgerad.open_chip(entry.path).pixels for entry in entries], np.array([e.label for e in entries])


def score(model, images, labels):
    records = list(edgerad.infer(model, *map(edgerad.Chip, images)))
    right = np.mean(np.array([record["best"] for record in records]) == labels)
    return f"{right:7.2%} right, {np.mean([record['label'] is None for record in records]):6.1%} unknown"


def middle(pixels):
    """Scaled so that every vehicle is equally bright, and each ground keeps its contrast with its own."""
    top, left = (np.array(pixels.shape) - SIDE) // 2
    pixels = pixels[top : top + SIDE, left : left + SIDE].astype(np.float32)
    return pixels / np.quantile(pixels, 0.99)


def ground_of(pixels, rng):
    """A whole chip of measured ground, tiled from this one's corners."""
    corners = [pixels[::down, ::across][:TILE, :TILE] for down in (1, -1) for across in (1, -1)]
    return np.block([[corners[index] for index in row] for row in rng.integers(4, size=(SIDE // TILE,) * 2)])


def level(pixels):
    return np.median(pixels) + 1e-6


def vehicle_and_shadow(pixels):
    """Masks by plain thresholds. They share no code with the copies that a model is trained on."""
    smooth = gaussian_filter(np.sqrt(pixels), 2)
    ground, down, across = np.median(smooth), *np.mgrid[-64:64, -64:64]
    central = np.hypot(down, across) < 32
    vehicle = binary_dilation(
        central & (smooth > ground + 0.25 * (smooth[central].max() - ground)), iterations=3
    )
    patches, _ = label((smooth < 0.8 * ground) & (np.abs(across) < 32) & (down < 12))
    touching = np.unique(patches[binary_dilation(vehicle, iterations=6)])
    return vehicle, binary_dilation(np.isin(patches, touching[touching > 0]), iterations=2)


@app.command()
def changes(model_name: str, test: Path):
    model, (images, labels), rng = edgerad.load_model(model_name), read(test), np.random.default_rng(0)
    images = [middle(pixels) for pixels in images]
    grounds = [ground_of(images[rng.choice(np.flatnonzero(labels != own))], rng) for own in labels]
    vehicles, shadows = np.array([vehicle_and_shadow(pixels) for pixels in images]).swapaxes(0, 1)
    levelled = [new * level(old) / level(new) for new, old in zip(grounds, images, strict=True)]
    sets = {
        "as measured": lambda: images,
        "shifted by up to 8 pixels": lambda: [np.roll(p, rng.integers(-8, 9, 2), (0, 1)) for p in images],
        "another class's ground": lambda: np.where(vehicles | shadows, images, levelled),
        "  at the donor's level": lambda: np.where(vehicles | shadows, images, grounds),
        "  over the shadow too": lambda: np.where(vehicles, images, levelled),
        "its own ground alone": lambda: [ground_of(pixels, rng) for pixels in images],
    }
    for name, make in sets.items():
        print(f"{name:<28} {score(model, make(), labels)}")


@app.command()
def few(recipe: str, train: Path, test: Path, per_class: list[int] | None = None, seed: int = 0):
    (images, labels), tested = read(train), read(test)
    for count in per_class or (10, 25, 50):
        rng = np.random.default_rng(seed)
        chosen = [
            i for own in np.unique(labels) for i in rng.permutation(np.flatnonzero(labels == own))[:count]
        ]
        model = edgerad.train(recipe, [(edgerad.Chip(images[i]), labels[i]) for i in chosen])
        print(f"{count:>4} chips a class {score(model, *tested)}", flush=True)


if __name__ == "__main__":
    app()
