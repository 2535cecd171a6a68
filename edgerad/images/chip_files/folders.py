"""Folders as they lie on disks: which files are chips, which only repeat one, and each chip's class."""

import filecmp
import os
import re
from collections.abc import Callable, Collection
from pathlib import Path

from edgerad.core import InputError, is_hidden, log
from edgerad.images.chip_files.classes import PREVIEWS, class_key, classes_of, telling_levels
from edgerad.images.chip_files.lists import ChipEntry

# Of one chip's several files, the one that has lost least is read. Any other ending is an original.
_LOSS = {".npy": 1, ".tif": 2, ".tiff": 3, ".png": 4, ".jpeg": 5, ".jpg": 6}
_COPY = re.compile(r"(.+?)(?: - copy(?: \(\d+\))?| copy(?: \d+)?| ?\((?:\d+|copy)\))(\.\w+)", re.IGNORECASE)


def chips_in(
    folder: Path, paths: list[Path], labelled: bool, unstack: Callable[[ChipEntry], list[ChipEntry]]
) -> list[ChipEntry]:
    """The chips among these files of `folder`, each once, with the class that its place gives it."""
    places = [os.path.split(path) for path in paths]
    classes = classes_of(folder, {parent for parent, _ in places})
    repeats = _repeats(places, classes)
    if repeats:
        log.info("%s: left out %d previews and copies of other chips", folder, len(repeats))
    entries = [
        ChipEntry(path, classes[place[0]])
        for path, place in zip(paths, places, strict=True)
        if place not in repeats
    ]
    # Opening every file would take long, so a folder's first file tells whether it holds stacks.
    firsts = {os.path.dirname(entry.path): entry for entry in reversed(entries)}  # noqa: PTH120 (it is faster)
    stacked = {first.path.parent for first in firsts.values() if unstack(first) != [first]}
    stacks = {entry.path: unstack(entry) for entry in entries if stacked and entry.path.parent in stacked}
    if stacks:
        entries = [chip for entry in entries for chip in stacks.get(entry.path, [entry])]
    if not labelled:
        return entries
    levels = [Path(place).relative_to(folder).parts for place in classes]
    parts = {part.lower().removesuffix("ing") for own in levels for part in own}
    parts |= {word for path in stacks for word in re.findall("train|test", path.stem.lower())}
    if {"train", "test"} <= parts:
        raise InputError(
            "it holds both a train and a test folder or stack, which must be kept apart; name one of them"
        )
    filled = {own[0] for own in levels if own}
    for name in sorted({child.name for child in folder.iterdir() if child.is_dir()} - filled):
        if filled and not is_hidden(name):
            log.warning("%s: it holds no chips, so it is no class", folder / name)
    if strays := [entry.path for entry in entries if entry.label is None]:
        log.warning(
            "%s: left out %d files in no class folder, such as %s", folder, len(strays), strays[0].name
        )
    return [entry for entry in entries if entry.label is not None]


def _repeats(places: list[tuple[str, str]], folders: Collection[str]) -> set[tuple[str, str]]:
    """The (folder, name) of each file that is another's preview, export or copy."""
    homes = {folder: re.sub(rf"(?i)(^|/)({PREVIEWS})$", "", folder) for folder in folders}
    keys = {folder: class_key("".join(telling_levels(Path(folder).parts)[-1:])) for folder in folders}
    best: dict[tuple[str, str], tuple[int, bool]] = {}
    originals, derived = set(), []
    for folder, name in places:
        stem, ending = os.path.splitext(name.lower())  # noqa: PTH122
        loss = (_LOSS.get(ending, 0), homes[folder] != folder)
        if loss[0]:
            derived.append((folder, name, stem, loss))
        else:  # exports often keep the original's ending in their name, and may lie in another tree
            originals |= {(keys[folder], stem + end) for end in (ending, ending.replace(".", "_"))}
            originals |= {(keys[folder], stem)} if ending == ".mat" else set()
        best[homes[folder], stem] = min(loss, best.get((homes[folder], stem), loss))
    repeats = {
        (folder, name)
        for folder, name, stem, loss in derived
        if best[homes[folder], stem] < loss or (keys[folder], stem) in originals
    }
    return repeats | {place for place in places if _is_copy(*place)}


def _is_copy(folder: str, name: str) -> bool:
    """Whether a file manager made this file from one beside it, as in `chip (1).png`."""
    if not (" " in name or "(" in name) or not (match := _COPY.fullmatch(name)):
        return False
    original = Path(folder, match[1] + match[2])
    return original.is_file() and filecmp.cmp(original, Path(folder, name), shallow=False)
