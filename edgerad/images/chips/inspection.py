"""What `edgerad inspect` says of chips."""

from collections import Counter
from pathlib import Path
from typing import Any

from edgerad.core import InputError, WrongTaskError, log, reader_for
from edgerad.images.chip_files.finding import find_chips, open_chip
from edgerad.images.data.chips import Chip
from edgerad.shared.read_options import ReadOptions
from edgerad.shared.reading import check_drawable


def describe(path: Path, options: ReadOptions) -> dict[str, Any]:
    """One chip, or how a folder, a list or a stack would be read."""
    entries = find_chips(path, options=options)
    if entries[0].path == path:
        return describe_chip(open_chip(path, options), path)
    try:
        open_chip(entries[0].path, options)  # the first file tells, as .npy and .mat can hold anything
    except WrongTaskError:
        raise
    except InputError as error:
        log.warning("%s", error)
    classes = Counter(entry.label for entry in entries if entry.label is not None)
    return {
        "kind": "chips",
        "chips": len(entries),
        "missing": sum(not (entry.path.is_file() or entry.path.parent.is_file()) for entry in entries),
        "unlabelled": len(entries) - classes.total(),
        "classes": dict(sorted(classes.items())),
    }


def draw_file(figure: Any, path: Path, options: ReadOptions) -> None:
    check_drawable(path)
    figure.set_size_inches(6, 5)
    axes = figure.subplots()
    figure.colorbar(axes.imshow(open_chip(path, options).pixels, cmap="gray"), label="pixel value")
    axes.set(xlabel="cross-range (pixel)", ylabel="range (pixel)")


def describe_chip(chip: Chip, path: Path) -> dict[str, Any]:
    reader = reader_for(path) if path.is_file() else None
    return {
        "kind": "chip",
        "rows": chip.pixels.shape[0],
        "columns": chip.pixels.shape[1],
        "pixels": str(chip.pixels.dtype),
        "lowest": float(chip.pixels.min()),
        "highest": float(chip.pixels.max()),
        "pixel_spacing_m": chip.pixel_spacing_m,
        "depression_deg": chip.depression_deg,
        "scale": chip.scale,
        "shadow": chip.shadow,
    } | ({"header": dict(reader.header(path))} if reader and reader.header else {})
