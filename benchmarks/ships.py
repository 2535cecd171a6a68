"""A ship detector's accuracy on labelled pictures that are stored in other ways, and its speed beside a peer.

python benchmarks/ships.py accuracy MODEL LABELS     # such as SSDD/ImageSets/Main/test.txt
python benchmarks/ships.py empty MODEL               # false alarms on simulated seas with no ship
python benchmarks/ships.py speed MODEL PEER.onnx     # a graph that takes (1, 3, 640, 640), such as YOLO11n
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image
from scipy import ndimage
from timing import cpu_s

import edgerad
from edgerad import ReadOptions, Scene, Table
from edgerad.images.scenes.dataset import entries_of, labelled
from edgerad.offline import evaluate
from edgerad_sim.scenes import ship_scene

EMPTY_SIDE, TIMED_SIDE = 2048, 6144


def coarser(pixels, factor):
    return np.asarray(Image.fromarray(pixels).reduce(factor))


def dithered(pixels):
    """As in a product, no sign is left of a picture's 256 levels, or of its white."""
    return pixels + np.random.default_rng(0).uniform(0.01, 1, pixels.shape)


def with_phases(pixels):
    return dithered(pixels) * np.exp(2j * np.pi * np.random.default_rng(1).random(pixels.shape))


STORED = {  # how pixels are changed, and by how much that shrinks them
    "as it is": (lambda pixels: pixels, 1),
    "decibels": (lambda pixels: 20 * np.log10(pixels + 0.5) - 50, 1),
    "decibels, dithered": (lambda pixels: 20 * np.log10(dithered(pixels)) - 50, 1),
    "16-bit counts, dithered": (lambda pixels: np.ceil(dithered(pixels) * 40).astype(np.uint16), 1),
    "complex, dithered": (with_phases, 1),
    "power, dithered": (lambda pixels: np.square(dithered(pixels) / 255), 1),
    "half the gain": (lambda pixels: pixels // 2, 1),
    "pixels twice as large": (lambda pixels: coarser(pixels, 2), 2),
    "pixels three times as large": (lambda pixels: coarser(pixels, 3), 3),
}


def accuracy(model, labels):
    scenes, rows = [labelled(entry) for entry in entries_of([labels], ReadOptions())], []
    for name, (store, factor) in STORED.items():
        changed = [
            replace(s, scene=Scene.from_pixels(store(s.tile().pixels), s.name), boxes=s.boxes / factor)
            for s in scenes
        ]
        (row,) = evaluate(model, changed).measure()["detection"].rows
        rows.append({"stored": name, **{key: row[key] for key in ("ap50", "precision", "recall")}})
    return Table("Accuracy", rows)


def empty(model):
    """K-distributed seas: speckle two pixels wide, times a gamma texture of this shape, six wide."""
    random, size, rows = np.random.default_rng(0), (EMPTY_SIDE, EMPTY_SIDE), []
    for looks in 1, 4:
        fields = (ndimage.gaussian_filter(random.normal(size=size), 0.7) for _ in range(2 * looks))
        speckle = sum(map(np.square, fields))
        for shape in 100, 5, 1:
            texture = ndimage.zoom(random.gamma(shape, size=(EMPTY_SIDE // 6 + 1,) * 2), 6, order=1)
            amplitudes = 100 * np.sqrt(speckle * texture[:EMPTY_SIDE, :EMPTY_SIDE] / shape)
            alarms = len(list(edgerad.infer(model, Scene.from_pixels(amplitudes.astype(np.float32)))))
            rows.append({"looks": looks, "shape": shape, "false_alarms": alarms})
    return Table(f"Empty seas of {EMPTY_SIDE} x {EMPTY_SIDE} pixels", rows)


def speed(model, peer):
    """Both seas have a ship in each million pixels. The streaks of the second leave little to skip."""
    random, rows = np.random.default_rng(0), []
    speckle = np.sqrt(random.gamma(4.4, 1 / 4.4, (TIMED_SIDE, TIMED_SIDE)))
    for top, left in random.integers(TIMED_SIDE - 30, size=(round(speckle.size / 1e6), 2)):
        speckle[top : top + 5, left : left + 25] *= 10
    streaked = np.tile(ship_scene(0, 1024, 1, coast=False).pixels, (TIMED_SIDE // 1024,) * 2)
    picture = random.random((1, 3, 640, 640), np.float32)
    for sea, pixels in ("speckle", speckle), ("streaked", streaked):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "scene.tif")
            tifffile.imwrite(path, (pixels * 200).astype(np.uint16), tile=(256, 256))
            ours = cpu_s(lambda path: list(edgerad.infer(model, path)), path) / TIMED_SIDE**2
        theirs = cpu_s(edgerad.OnnxScorer(Path(peer).read_bytes()), picture, turns=10) / 640**2
        rows.append({"sea": sea, "ours": ours * 1e9, "peer_graph": theirs * 1e9, "ratio": theirs / ours})
    return Table("Nanoseconds a pixel", rows)


if __name__ == "__main__":
    measure, model, *arguments = sys.argv[1:]
    measures = {"accuracy": accuracy, "empty": empty, "speed": speed}
    print(measures[measure](edgerad.load_model(model), *arguments).text())
