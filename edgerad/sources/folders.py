"""Folders as they lie on disks: which files are chips, which only repeat one, and each chip's class."""

import filecmp
import logging
import os
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from edgerad.errors import InputError
from edgerad.registry import plugins
from edgerad.sources.captures.sigmf import DATA, META, STATE
from edgerad.sources.chips.lists import ChipEntry

log = logging.getLogger("edgerad")

# Of one chip's several files, the one that has lost least is read. Any other ending is an original.
_LOSS = {".npy": 1, ".tif": 2, ".tiff": 3, ".png": 4, ".jpeg": 5, ".jpg": 6}
_PREVIEWS = r"previews?|thumbs|thumbnails?"
_NOT_A_CLASS = rf"train(ing)?|test(ing)?|val(idation)?|{_PREVIEWS}"  # readers add their data sets' own
_COPY = re.compile(r"(.+?)(?: - copy(?: \(\d+\))?| copy(?: \d+)?| ?\((?:\d+|copy)\))(\.\w+)", re.IGNORECASE)


def files_under(folder: Path) -> list[Path]:
    """The visible files in and below a folder, by name. A link is left out if it leads to another of them."""
    found = list(_walk(folder, set()))
    if not any(is_link for _, is_link in found):
        return [path for path, _ in found]
    first = {path.resolve(): path for path, _ in sorted(found, key=lambda item: item[1])[::-1]}
    kept = set(first.values())
    return [path for path, _ in found if path in kept]


def _walk(folder: Path, seen: set[Path]) -> Iterator[tuple[Path, bool]]:
    if (real := folder.resolve()) in seen:
        return
    seen.add(real)
    with os.scandir(folder) as listing:
        entries = sorted(listing, key=lambda entry: (entry.is_symlink() and entry.is_dir(), entry.name))
    for entry in entries:
        if _is_hidden(entry.name):
            continue
        if entry.is_dir():
            yield from _walk(folder / entry.name, seen)
        elif entry.is_file():
            yield folder / entry.name, entry.is_symlink()


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name in ("__MACOSX", "@eaDir", "lost+found")


def captures_in(folder: Path, paths: list[Path]) -> list[Path]:
    """The captures among these files of `folder`. A SigMF pair stands for every other file of its name."""
    stems = {path.with_suffix("") for path in paths if path.suffix.lower() == META}
    own = [path for path in paths if path.suffix.lower() == META or path.with_suffix("") not in stems]
    if converted := [p for p in set(paths) - set(own) if p.suffix.lower() != DATA]:
        log.info("%s: left out %d files that have a SigMF twin", folder, len(converted))
    return [path for path in own if not path.name.endswith(STATE)]


def chips_in(folder: Path, paths: list[Path], labelled: bool) -> list[ChipEntry]:
    """The chips among these files of `folder`, each once, with the class that its place gives it."""
    places = [os.path.split(path) for path in paths]
    classes = _classes(folder, {parent for parent, _ in places})
    repeats = _repeats(places, classes)
    if repeats:
        log.info("%s: left out %d previews and copies of other chips", folder, len(repeats))
    entries = [
        ChipEntry(path, classes[place[0]])
        for path, place in zip(paths, places, strict=True)
        if place not in repeats
    ]
    if not labelled:
        return entries
    parts = {
        part.lower().removesuffix("ing")
        for place in classes
        for part in Path(place).relative_to(folder).parts
    }
    if {"train", "test"} <= parts:
        raise InputError(
            "it holds both a train and a test folder, which must be kept apart; name one of them"
        )
    filled = {part for place in classes for part in Path(place).relative_to(folder).parts[:1]}
    for name in sorted({child.name for child in folder.iterdir() if child.is_dir()} - filled):
        if filled and not _is_hidden(name):
            log.warning("%s: it holds no chips, so it is no class", folder / name)
    if strays := [entry.path for entry in entries if entry.label is None]:
        log.warning(
            "%s: left out %d files in no class folder, such as %s", folder, len(strays), strays[0].name
        )
    return [entry for entry in entries if entry.label is not None]


def class_key(label: str) -> str:
    """What the spellings of one class share, such as Truck_2 and truck2. Readers may know further ones."""
    for offer in plugins().offers("reader").values():
        for name, pattern in offer.item.class_spellings.items():
            label = name if re.fullmatch(pattern, label, re.IGNORECASE) else label
    return re.sub(r"(?<=[^\W\d_])[\s_-](?=\w)", "", label).casefold()  # 1_11 and 11_1 must stay apart


def one_spelling(labels: Iterable[str], known: Iterable[str] = ()) -> list[str]:
    """The labels, each spelt as its class is in `known`, or else as it first was."""
    spellings = {class_key(label): label for label in known}
    given = list(labels)
    respelt = {label: spellings.setdefault(class_key(label), label) for label in dict.fromkeys(given)}
    return [respelt[label] for label in given]


def _classes(root: Path, folders: set[str]) -> dict[str, str | None]:
    """Each folder's class: the first level at which folders differ, apart from serials, angles and splits."""
    levels = {folder: _telling(Path(folder).relative_to(root).parts) for folder in folders}
    below = [parts for parts in levels.values() if parts]
    if not below:  # the root is itself one class's folder
        return dict.fromkeys(folders, _telling(Path(os.path.abspath(root)).parts)[-1])  # noqa: PTH100
    deepest = max(map(len, below)) - 1
    depth = next((at for at in range(deepest) if len({tuple(p[: at + 1]) for p in below}) > 1), deepest)
    return {folder: parts[depth] if len(parts) > depth else None for folder, parts in levels.items()}


def _telling(levels: Iterable[str]) -> list[str]:
    """The folder levels that may name a class."""
    patterns = [_NOT_A_CLASS, *(offer.item.folder_levels for offer in plugins().offers("reader").values())]
    return [level for level in levels if not re.fullmatch("|".join(patterns), level, re.IGNORECASE)]


def _repeats(places: list[tuple[str, str]], folders: Collection[str]) -> set[tuple[str, str]]:
    """The (folder, name) of each file that is another's preview, export or copy."""
    homes = {folder: re.sub(rf"(?i)(^|/)({_PREVIEWS})$", "", folder) for folder in folders}
    keys = {folder: class_key("".join(_telling(Path(folder).parts)[-1:])) for folder in folders}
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
