"""Whole scenes: the time and memory of a Sentinel-1-sized product, and vehicles among simulated clutter.

python benchmarks/scenes.py product [tiles | rows | deflate]    # writes 0.9 GB to a temporary folder
python benchmarks/scenes.py vehicles
"""

import os
import subprocess
import sys
import tempfile
import zlib
from collections import Counter
from pathlib import Path

import numpy as np
import tifffile

import edgerad
from edgerad_sim.scene_demo import counted
from edgerad_sim.scenes import ship_scene, vehicle_scene

SHAPE, BLOCK = (16_700, 25_800), 1024
LAYOUTS = {
    "tiles": {"tile": (BLOCK, BLOCK)},
    "rows": {"rowsperstrip": 1},  # as Sentinel-1 delivers
    "deflate": {"rowsperstrip": 16, "compression": "zlib"},
}


def write_product(path, layout):
    """One simulated block over and over, with a grid of ground control points."""
    block = (ship_scene(0, BLOCK, coast=False).pixels * 200).astype(np.uint16)
    band, settings = np.tile(block, SHAPE[1] // BLOCK + 1)[:, : SHAPE[1]], LAYOUTS[layout]
    if layout == "tiles":
        parts = (block for _ in range(0, SHAPE[0], BLOCK) for _ in range(0, SHAPE[1], BLOCK))
    else:
        step, pack = settings["rowsperstrip"], zlib.compress if layout == "deflate" else bytes
        strips = [pack(band[top : top + step].tobytes()) for top in range(0, BLOCK, step)]
        parts = (strips[n % len(strips)] for n in range(-(-SHAPE[0] // step)))
    grid = [(c, r) for r in np.linspace(0, SHAPE[0], 10) for c in np.linspace(0, SHAPE[1], 21)]
    points = [number for c, r in grid for number in (c, r, 0, -30 + c * 1e-4, 27 - r * 9e-5, 0)]
    keys = (1, 1, 0, 3, 1024, 0, 1, 2, 1025, 0, 1, 1, 2048, 0, 1, 4326)
    tags = [(33922, "d", len(points), points, True), (34735, "H", len(keys), keys, True)]
    tifffile.imwrite(path, parts, shape=SHAPE, dtype="u2", extratags=tags, **settings)


def product(layout="rows"):
    with tempfile.TemporaryDirectory() as folder:
        path, output = Path(folder, "product.tif"), Path(folder, "ships.geojson")
        # In a process of its own, since a child's peak memory starts from its parent's.
        subprocess.run([sys.executable, __file__, "write_product", path, layout], check=True)
        with output.open("w") as file:
            words = ["-m", "edgerad", "infer", "ships", path, "--format", "geojson"]
            usage = os.wait4(subprocess.Popen([sys.executable, *words], stdout=file).pid, 0)[2]
        seconds, ships = usage.ru_utime + usage.ru_stime, output.read_text().count('"Feature"')
    print(f"{layout}: {ships} ships, {seconds:.1f} s of processor time, {usage.ru_maxrss / 1024:.0f} MB")


def vehicles(model="sar-demo", count=20):
    loaded, totals = edgerad.load_model(model), Counter()
    for seed in range(2000, 2000 + count):
        scene = vehicle_scene(seed)
        totals += counted(scene, edgerad.infer(loaded, edgerad.Scene.from_pixels(scene.pixels)))
    print(f"{count} scenes, each with 12 trees and 3 buildings: {dict(totals)}")


if __name__ == "__main__":
    {"product": product, "vehicles": vehicles, "write_product": write_product}[sys.argv[1]](*sys.argv[2:])
