"""Simulated data on disk. Nothing that is already there is replaced."""

import csv
import shutil
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from edgerad import Capture, InputError, naming, progress, write_capture
from edgerad_sim.sar import Look

TRUTH_NAME = "truth.csv"


def write_sea(capture: Capture, path: Path, description: str) -> Path:
    """Write an int16 capture as SigMF, and return the path of its metadata."""
    stem = str(path).removesuffix(".sigmf-meta").removesuffix(".sigmf-data").removesuffix(".sigmf")
    with naming(path):
        if any(Path(stem + suffix).exists() for suffix in (".sigmf-meta", ".sigmf-data")):
            raise InputError("a capture of this name exists; remove it or choose another name")
        path.parent.mkdir(parents=True, exist_ok=True)
        _check_room(path.parent, 4 * capture.pulse_count * capture.cell_count)
    return write_capture(capture, stem, "ci16_le", description)


def write_sar(looks: Iterable[Look], count: int, folder: Path) -> None:
    """Write a folder for each class with its chips as 16-bit PNG, and a list of them with their truth."""
    from PIL import Image

    with naming(folder):
        if folder.exists() and any(folder.iterdir()):
            raise InputError("this folder is not empty; choose a new one")
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / TRUTH_NAME).open("w", encoding="utf-8", newline="") as file:
            truth = csv.writer(file)
            truth.writerow(["path", "label", "aspect_deg", "depression_deg"])
            for number, (chip, label, aspect_deg) in enumerate(progress(looks, "Imaging", count)):
                if not number:
                    _check_room(folder, 2 * chip.pixels.size * count)
                name = f"{label}/{number:06}.png"
                (folder / label).mkdir(exist_ok=True)
                pixels = np.rint(chip.pixels * (65535 / chip.pixels.max())).astype(np.uint16)
                Image.fromarray(pixels).save(folder / name, compress_level=1)
                truth.writerow([name, label, round(aspect_deg, 2), chip.depression_deg])


def _check_room(folder: Path, size: int) -> None:
    if size > (free := shutil.disk_usage(folder).free):
        raise InputError(f"this needs {size / 1e9:,.1f} GB and the disk has {free / 1e9:,.1f}; ask for less")
