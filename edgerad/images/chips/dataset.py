"""Chips as training data: opened, each counted once, and kept apart from those that are tested on."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edgerad.core import Array, EdgeradError, InputError, Workers, digest_of, log, naming, plugins, progress
from edgerad.core.offline import TRAINING_SHARE, Data, Split
from edgerad.images.chip_files.classes import one_spelling
from edgerad.images.chip_files.finding import find_chips, open_chip
from edgerad.images.chip_files.lists import ChipEntry
from edgerad.images.data.chips import Chip
from edgerad.shared.read_options import ReadOptions

MIN_CHIPS_IN_CLASS = 3
UNBALANCED = 5  # times as many chips in the largest class as in the smallest
_SAMPLED_CHIPS = 24  # training chips whose digests a model keeps, so that `eval` can warn of them


class Labelled(NamedTuple):
    chip: Chip
    label: str
    entry: ChipEntry | None  # where it was read from


def labelled_chips(
    data: Data, workers: Workers | None = None, options: ReadOptions | None = None
) -> list[Labelled]:
    """Each chip once: a repeat would be both fitted and held out, and so flatter the calibration."""
    labelled: list[Labelled] = []
    for item in data:
        if not isinstance(item, tuple | str | PathLike):
            other = plugins().task_of(item)
            raise InputError(
                f"a sar recipe takes labelled chips, not {other.takes}; use a {other.name} recipe"
            )
        if isinstance(item, tuple):
            labelled.append(Labelled(item[0].stating(options.geometry() if options else {}), item[1], None))
            continue
        entries = find_chips(Path(item), labelled=True, options=options)
        chips = (workers or Workers()).map(partial(open_chip, options=options), entries)
        for chip, entry in zip(progress(chips, "Reading chips", len(entries)), entries, strict=True):
            labelled.append(Labelled(chip, str(entry.label), entry))
    kept: dict[str | int, tuple[Labelled, str]] = {}
    labels = one_spelling(label for _, label, _ in labelled)
    for place, ((chip, _, source), label) in enumerate(zip(labelled, labels, strict=True)):
        name = str(source.path) if source else f"chip {place}"
        own = Labelled(chip, label, source), name
        (_, first_label, _), first = kept.setdefault(chip_key(chip) or place, own)
        if label != first_label:
            raise InputError(
                f"{name}: it is labelled {label!r}, but the same pixels are labelled {first_label!r} "
                f"in {first}; remove the wrong one"
            )
    if len(kept) < len(labelled):
        log.info("%s: left out %d chips that repeat others", data_name(data), len(labelled) - len(kept))
    return [found for found, _ in kept.values()]


def data_name(data: Data) -> str:
    """What a message calls these chips."""
    return "the chips" if isinstance(data[0], tuple) else str(data[0])


def chips_by_class(
    data: Data, workers: Workers, options: ReadOptions
) -> tuple[Sequence[Chip], list[str], Array]:
    """The chips, the classes, and the index of each chip's class."""
    chips, labels, _ = zip(*labelled_chips(data, workers, options), strict=True)
    classes, indices, counts = np.unique(labels, return_inverse=True, return_counts=True)
    with naming(data_name(data)):
        if len(classes) < 2:
            raise InputError(f"there is only the class {labels[0]!r}; give chips of two classes or more")
        if counts.min() < MIN_CHIPS_IN_CLASS:
            raise InputError(
                f"the class {str(classes[counts.argmin()])!r} has too few chips ({counts.min()}); "
                f"give it {MIN_CHIPS_IN_CLASS} or more, or leave it out"
            )
    if counts.max() >= UNBALANCED * counts.min():
        log.warning(
            "%s: the classes are unbalanced, with %d chips of %r and %d of %r; the rarer will be "
            "recognised less often, so add chips of it",
            *(data_name(data), counts.max(), str(classes[counts.argmax()])),
            *(counts.min(), str(classes[counts.argmin()])),
        )
    return chips, classes.tolist(), indices


def chips_apart(data: Data, test: Data, options: ReadOptions | None) -> Data:
    """The training data, without any chip that is also tested on."""
    tested = set()
    for given in test:
        items = find_chips(Path(given), options=options) if isinstance(given, str | PathLike) else [given]
        for item in items:
            with suppress(EdgeradError):  # the evaluation reports it
                if isinstance(item, tuple):
                    chip = item[0] if isinstance(item[0], Chip) else open_chip(item[0], options)
                    tested.add(chip_key(chip))
    tested.discard(None)
    chips = labelled_chips(data, options=options)
    apart = [(chip, label) for chip, label, _ in chips if chip_key(chip) not in tested]
    if not apart:
        raise InputError(
            f"{data_name(data)}: all its chips are also tested on; test on others, or leave out --test"
        )
    if len(apart) < len(chips):
        message = "%s: left %d chips out of training, as they are also tested on"
        log.warning(message, data_name(data), len(chips) - len(apart))
    return apart


def split_chips(data: Data, options: ReadOptions | None) -> Split:
    chips = labelled_chips(data, options=options)
    labels = np.array([label for _, label, _ in chips])
    training = np.zeros(len(chips), bool)
    for label in np.unique(labels):
        own = np.flatnonzero(labels == label)
        if (count := round(TRAINING_SHARE * len(own))) < MIN_CHIPS_IN_CLASS:
            raise InputError(
                f"{data_name(data)}: the class {str(label)!r} has too few chips ({len(own)}) to train on "
                f"{MIN_CHIPS_IN_CLASS} and test on the rest; add chips, or give --test"
            )
        training[own[:count]] = True
    train, test = ([chips[i] for i in np.flatnonzero(side).tolist()] for side in (training, ~training))
    # Tested from their files, so that a mistake has a name.
    return Split("last 30%", [found[:2] for found in train], [found.entry or found[:2] for found in test])


def chip_key(chip: Chip) -> str | None:
    """Equal for equal pixels. None for a blank chip, which is no copy of another blank one."""
    return digest_of(chip.pixels)


def sampled_keys(chips: Sequence[Chip]) -> str:
    """The keys of a few chips from first to last, which are enough to know the set again."""
    places = np.unique(np.linspace(0, len(chips) - 1, _SAMPLED_CHIPS, dtype=int)).tolist()
    return " ".join(filter(None, (chip_key(chips[place]) for place in places)))
