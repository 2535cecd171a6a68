"""Simulated scenes on disk: GeoTIFF images with YOLO labels, which `train`, `eval` and `run` take."""

import csv
import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from edgerad import InputError, naming, replacing
from edgerad_sim.folders import TRUTH_NAME
from edgerad_sim.scenes import SimulatedScene

# Scenes lie side by side in the open Atlantic, going north from this top left corner in UTM zone 26 north.
EPSG, EAST_M, NORTH_M = 32626, 500_000.0, 3_000_000.0
MEDIAN_COUNT = 200  # of the 16-bit pixels


def write_scene(scene: SimulatedScene, path: Path, north_m: float = NORTH_M) -> None:
    """A tiled GeoTIFF of linear counts, which appears only once it is whole."""
    import tifffile

    counts = np.rint(scene.pixels * (MEDIAN_COUNT / np.median(scene.pixels))).clip(1, 65535).astype(np.uint16)
    keys = (1, 1, 0, 3, 1024, 0, 1, 1, 1025, 0, 1, 1, 3072, 0, 1, EPSG)  # projected; pixels are areas
    tags = [
        (33550, "d", 3, (scene.spacing_m, scene.spacing_m, 0), True),
        (33922, "d", 6, (0, 0, 0, EAST_M, north_m, 0), True),
        (34735, "H", len(keys), keys, True),
    ]
    with naming(path), replacing(path) as file:
        tifffile.imwrite(file, counts, tile=(256, 256), extratags=tags, metadata=None)


def write_scenes(scenes: Iterable[SimulatedScene], classes: Sequence[str], folder: Path) -> None:
    """Write `images/`, `labels/`, `classes.txt`, the truth, and `land.geojson` if there is a coast."""
    with naming(folder):
        if folder.exists() and any(folder.iterdir()):
            raise InputError("this folder is not empty; choose a new one")
        for name in "images", "labels":
            (folder / name).mkdir(parents=True)
        (folder / "classes.txt").write_text("".join(f"{name}\n" for name in classes))
        lands = []
        with (folder / TRUTH_NAME).open("w", encoding="utf-8", newline="") as file:
            truth = csv.writer(file)
            truth.writerow(["image", "label", "left", "top", "right", "bottom", "length_m", "heading_deg"])
            for number, scene in enumerate(scenes):
                name, side = f"images/{number:04}.tif", len(scene.pixels)
                north_m = NORTH_M + number % 100 * side * scene.spacing_m
                lines = []
                for label, box, length_m, heading_deg in scene.targets:
                    corners = np.reshape(box, (2, 2)) / side
                    centre_and_size = *corners.mean(0), *np.ptp(corners, axis=0)
                    shares = " ".join(f"{share:.6f}" for share in centre_and_size)
                    lines.append(f"{classes.index(label)} {shares}\n")
                    truth.writerow([name, label, *box, round(length_m, 1), round(heading_deg, 1)])
                (folder / f"labels/{number:04}.txt").write_text("".join(lines))
                write_scene(scene, folder / name, north_m)
                if scene.land is not None:
                    outline = (EAST_M, north_m) + scene.land * (scene.spacing_m, -scene.spacing_m)
                    lands.append([np.r_[outline, outline[:1]].round(1).tolist()])
        if lands:
            crs = {"type": "name", "properties": {"name": f"urn:ogc:def:crs:EPSG::{EPSG}"}}
            land = {"type": "MultiPolygon", "crs": crs, "coordinates": lands}
            (folder / "land.geojson").write_text(json.dumps(land))
