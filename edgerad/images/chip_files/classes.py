"""Which level of a folder's path names its class, and which spellings name the same class."""

import difflib
import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

from edgerad.core import log, plugins

PREVIEWS = r"previews?|thumbs|thumbnails?"
CLOSE_SPELLING = 0.8  # a label that shares this much of its letters with a trained one draws a warning
_NEVER_A_CLASS = re.compile(rf"train(ing)?|test(ing)?|val(id|idation)?|{PREVIEWS}", re.IGNORECASE)
_PARTS = r"(dis[ck]|cd|dvd|part|batch|fold)[\s_-]?\d+"  # readers add the levels of their data sets
_SERIAL = re.compile(r"(^|[\s_(-]+)(s/?n[\s_-]|s/?n(?=[a-z]?\d)|serial[\s_-])[\w-]+\)?$", re.IGNORECASE)


def classes_of(root: Path, folders: Iterable[str]) -> dict[str, str | None]:
    """Each folder's class: the first level at which folders differ, apart from discs, splits and serials."""
    paths = {folder: Path(folder).relative_to(root).parts for folder in folders}
    levels = {folder: telling_levels(path) for folder, path in paths.items()}
    parents = {path[: path.index(levels[folder][0])] for folder, path in paths.items() if levels[folder]}
    for folder, path in paths.items():  # beside a class, even `targets` is one
        beside = [level for at, level in enumerate(path) if path[:at] in parents]
        possible = [level for level in beside if not _NEVER_A_CLASS.fullmatch(level)]
        levels[folder] = levels[folder] or possible[-1:]
    below = [parts for parts in levels.values() if parts]
    if not below:  # the root is itself one class's folder
        return dict.fromkeys(paths, without_serial(telling_levels(Path(os.path.abspath(root)).parts)[-1]))  # noqa: PTH100
    deepest = max(map(len, below)) - 1
    depth = next((at for at in range(deepest) if len({tuple(p[: at + 1]) for p in below}) > 1), deepest)
    names = {folder: parts[depth] for folder, parts in levels.items() if len(parts) > depth}
    vehicles = {folder: without_serial(name) for folder, name in names.items()}
    # Where all are one vehicle, its variants must be the classes.
    has_variants = len(set(map(class_key, vehicles.values()))) == 1 < len(set(names.values()))
    return dict.fromkeys(paths) | (names if has_variants else vehicles)


def telling_levels(path: Sequence[str]) -> list[str]:
    """The levels of a path that may name its class. Those above a data set's own levels are passed over."""
    readers = [offer.item for offer in plugins().offers("reader").values()]
    own_levels = re.compile("|".join([_PARTS, *(reader.folder_levels for reader in readers)]), re.IGNORECASE)
    if known := [level for level in path if _known_class(without_serial(level))]:
        return known[-1:]
    runs: list[list[str]] = [[]]
    for level in path:
        if own_levels.fullmatch(level):
            runs.append([])
        elif not (_NEVER_A_CLASS.fullmatch(level) or _SERIAL.match(level)):
            runs[-1].append(level)
    return next(filter(None, reversed(runs)), [])


def without_serial(name: str) -> str:
    """A folder's name without the number of one vehicle, as in `truck(SN_12)`."""
    for offer in plugins().offers("reader").values():
        match = re.fullmatch(rf"(.+?)[\s_(-]+(?:{offer.item.class_suffixes})\)?", name, re.IGNORECASE)
        if match and _known_class(match[1]):
            return match[1]
    return _SERIAL.sub("", name) or name


def _known_class(label: str) -> str | None:
    readers = (offer.item for offer in plugins().offers("reader").values())
    spellings = [pair for reader in readers for pair in reader.class_spellings.items()]
    return next((name for name, pattern in spellings if re.fullmatch(pattern, label, re.IGNORECASE)), None)


def class_key(label: str) -> str:
    """What the spellings of one class share, such as Truck_2 and truck2, or 07 and 7.0."""
    label = unicodedata.normalize("NFKC", _known_class(label) or label).strip().casefold()
    label = re.sub(r"^0*(\d+?)(\.0+)?$", r"\1", re.sub(r"[\s_\u2010-\u2015]+", "-", label))
    # A separator between digits is kept, so that 1_11 and 11_1 stay apart.
    return re.sub(r"(?<=[^\W\d_])[-.]+(?=\w)|(?<=\d)-(?=[^\W\d_])", "", label)


def one_spelling(labels: Iterable[str], known: Iterable[str] = ()) -> list[str]:
    """The labels, each spelt as its class is in `known`, or else as it first was."""
    given, classes = list(labels), tuple(known)
    spellings: dict[str, str] = {}
    respelt = {
        label: _trained_class(label, classes) or spellings.setdefault(class_key(label), label)
        for label in dict.fromkeys(given)
    }
    return [respelt[label] for label in given]


@lru_cache(1024)  # so that a doubtful label is named once
def _trained_class(label: str, classes: tuple[str, ...]) -> str | None:
    for key_of in str, class_key, lambda name: class_key(without_serial(name)):
        if len(alike := [name for name in classes if key_of(name) == key_of(label)]) == 1:
            return alike[0]
    for name in classes:
        short, long = sorted((class_key(label), class_key(name)), key=len)
        is_part = len(short) > 2 and short in long
        if is_part or difflib.SequenceMatcher(None, short, long).ratio() >= CLOSE_SPELLING:
            log.warning("the label %r counts as an untrained class; if it means %r, spell it so", label, name)
            break
    return None
