"""Whole scenes: the time and memory of a Sentinel-1-sized product, and vehicles among simulated clutter.

python benchmarks/scenes.py product [tiles | rows | deflate]    # writes 0.9 GB to a temporary folder
python benchmarks/scenes.py zip [ROWS]    # two such images as a downloaded product: 3.2 GB
python benchmarks/scenes.py snap [SIDE]    # two bands of float32, each in one strip
python benchmarks/scenes.py vehicles
"""

import os
import subprocess
import sys
import tempfile
import time
import zipfile
import zlib
from collections import Counter
from pathlib import Path

import numpy as np
import tifffile

import edgerad
from edgerad_sim.scene_demo import counted
from edgerad_sim.scenes import ship_scene, vehicle_scene

SHAPE, BLOCK = (16_700, 25_800), 1024
KEYS = (1, 1, 0, 3, 1024, 0, 1, 2, 1025, 0, 1, 1, 2048, 0, 1, 4326)  # GeoTIFF's for WGS 84
LAYOUTS = {
    "tiles": {"tile": (BLOCK, BLOCK)},
    "rows": {"rowsperstrip": 1},  # as Sentinel-1 delivers
    "deflate": {"rowsperstrip": 16, "compression": "zlib"},
}


def write_product(path, layout, rows=SHAPE[0]):
    """One simulated block over and over, with a grid of ground control points."""
    shape = int(rows), SHAPE[1]
    block = (ship_scene(0, BLOCK, coast=False).pixels * 200).astype(np.uint16)
    band, settings = np.tile(block, shape[1] // BLOCK + 1)[:, : shape[1]], LAYOUTS[layout]
    band = band + np.random.default_rng(0).integers(
        0, 16, band.shape, np.uint16
    )  # so it packs as speckle does
    if layout == "tiles":
        parts = (block for _ in range(0, shape[0], BLOCK) for _ in range(0, shape[1], BLOCK))
    else:
        step, pack = settings["rowsperstrip"], zlib.compress if layout == "deflate" else bytes
        strips = [pack(band[top : top + step].tobytes()) for top in range(0, BLOCK, step)]
        parts = (strips[n % len(strips)] for n in range(-(-shape[0] // step)))
    grid = [(c, r) for r in np.linspace(0, shape[0], 10) for c in np.linspace(0, shape[1], 21)]
    points = [number for c, r in grid for number in (c, r, 0, -30 + c * 1e-4, 27 - r * 9e-5, 0)]
    tags = [(33922, "d", len(points), points, True), (34735, "H", len(KEYS), KEYS, True)]
    tifffile.imwrite(path, parts, shape=shape, dtype="u2", extratags=tags, **settings)


def write_zip(path, image, rows):
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    import products

    write_product(image, "rows", rows)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, text in products.descriptions((int(rows), SHAPE[1]), ["VV", "VH"]).items():
            archive.writestr(f"{products.NAME}.SAFE/{name}", text)
        for name in "VV", "VH":
            archive.write(image, f"{products.NAME}.SAFE/measurement/{products.stem(name)}.tiff")


def write_snap(path, side):
    side, block = int(side), (ship_scene(0, BLOCK, coast=False).pixels / 10) ** 2
    layout = {"byteorder": ">", "planarconfig": "separate", "photometric": "minisblack", "rowsperstrip": side}
    tags = [(33922, "d", 6, (0, 0, 0, -30, 27, 0)), (33550, "d", 3, (1e-4, 9e-5, 0)), (34735, "H", 16, KEYS)]
    bands = tifffile.memmap(path, shape=(2, side, side), dtype="f4", extratags=tags, **layout)
    for row in range(side):
        bands[:, row] = np.outer([1, 0.1], np.resize(block[row % BLOCK], side))


def written(*words):
    """In a process of its own, since a child's peak memory starts from its parent's."""
    subprocess.run([sys.executable, __file__, *map(str, words)], check=True)


def judged(title, path):
    """Prints what `infer` took, and returns its processor time."""
    with (output := path.with_suffix(".geojson")).open("w") as file:
        words = ["-m", "edgerad", "infer", "ships", path, "--format", "geojson"]
        usage = os.wait4(subprocess.Popen([sys.executable, *words], stdout=file).pid, 0)[2]
    seconds, ships = usage.ru_utime + usage.ru_stime, output.read_text().count('"Feature"')
    print(f"{title}: {ships} ships, {seconds:.1f} s of processor time, {usage.ru_maxrss / 1024:.0f} MB")
    return seconds


def product(layout="rows"):
    with tempfile.TemporaryDirectory() as folder:
        written("write_product", path := Path(folder, "product.tif"), layout)
        judged(layout, path)


def zipped(rows=SHAPE[0]):
    with tempfile.TemporaryDirectory() as folder:
        written("write_zip", path := Path(folder, "product.zip"), image := Path(folder, "image.tif"), rows)
        zip_s, image_s, start_s = judged("zip", path), judged("one image", image), time.process_time()
        with zipfile.ZipFile(path) as archive:
            archive.testzip()
        inflating_s = time.process_time() - start_s
    ratio = zip_s / (inflating_s + 2 * image_s)
    print(f"inflating: {inflating_s:.1f} s; the zip costs {ratio:.2f} times that and two images")


def snap(side=6144):
    with tempfile.TemporaryDirectory() as folder:
        written("write_snap", path := Path(folder, "snap.tif"), side)
        judged(f"two bands of {side} a side", path)


def vehicles(model="sar-demo", count=20):
    loaded, totals = edgerad.load_model(model), Counter()
    for seed in range(2000, 2000 + count):
        scene = vehicle_scene(seed)
        totals += counted(scene, edgerad.infer(loaded, edgerad.Scene.from_pixels(scene.pixels)))
    print(f"{count} scenes, each with 12 trees and 3 buildings: {dict(totals)}")


if __name__ == "__main__":
    (globals() | {"zip": zipped})[sys.argv[1]](*sys.argv[2:])
