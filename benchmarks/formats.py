"""Each capture format's time and memory beside SigMF's, and each chip format's time, on simulated data.

Usage: python benchmarks/formats.py [--cells 14] [--samples 8000000] [--model sea] [--only NAME]...

It writes the files with the tests' writers, so it needs the `dev` extra.
"""

import sys
import tempfile
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import typer
from PIL import Image
from timing import cpu_s

import edgerad

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import saved


def read(path, options):
    for _ in edgerad.open_capture(path, options).blocks():
        pass


def infer(model, path, options):
    for _ in edgerad.Pipeline(model).run(edgerad.open_capture(path, options)):
        pass


def time_captures(folder, model, names, cells, samples):
    iq = np.random.default_rng(0).normal(128, 15, (samples // cells, cells, 2)).clip(0, 255).astype(np.int16)
    print(f"{len(iq)} pulses of {cells} cells. Times are per sample. The twin is SigMF of the same type.")
    print(f"{'file':<16} {'read ns':>14} {'infer ns':>15} {'/ twin':>7} {'/ ci16':>7} {'read MB':>8}")
    plain = saved.sigmf(folder / "ci16", iq)
    for name in names:
        path, options = folder / name, replace(saved.options_for(name, cells), cells=cells)
        saved.CAPTURES[name](path, iq)
        twin = edgerad.write_capture(edgerad.open_capture(path, options), folder / "twin")
        runs = [
            [cpu_s(infer, model, file, options, turns=1) for file in (path, twin, plain)] for _ in range(3)
        ]
        own_s, twin_s, plain_s = np.min(runs, 0)
        read_s = cpu_s(read, path, options, turns=1)
        tracemalloc.start()
        read(path, options)
        peak_mb = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        print(
            f"{name:<16} {1e9 * read_s / samples:14.2f} {1e9 * own_s / samples:15.2f} "
            f"{own_s / twin_s:7.2f} {own_s / plain_s:7.2f} {peak_mb:8.0f}"
        )
        path.unlink()


def time_chips(folder):
    pixels = np.random.default_rng(0).rayleigh(8, (128, 128)).astype(np.uint8)
    for name in "chip.jpeg", "chip.png", "chip.tif":
        Image.fromarray(pixels).save(folder / name)
    np.save(folder / "chip.npy", pixels.astype(np.float32))
    saved.phoenix(folder / "chip.015", pixels)
    for path in sorted(folder.glob("chip.*")):
        best_s = cpu_s(lambda paths: [*map(edgerad.open_chip, paths)], [path] * 100, turns=5)
        print(f"{path.name:<16} {1e4 * best_s:6.0f} us for 128 x 128 pixels")


def main(cells: int = 14, samples: int = 8_000_000, model: str = "sea", only: list[str] | None = None):
    names = only or [name for name in saved.CAPTURES if "text" not in name]
    with tempfile.TemporaryDirectory() as scratch:
        time_chips(Path(scratch))
        time_captures(Path(scratch), edgerad.load_model(model), names, cells, samples)


if __name__ == "__main__":
    typer.run(main)
