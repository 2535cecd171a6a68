"""Many chips in one array, with their labels in another."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from edgerad.core import Array, InputError, log
from edgerad.images.data.chips import Chip, Stack
from edgerad.images.image_files.colours import grey_of
from edgerad.shared.containers.shapes import chip_shape, may_be_stack
from edgerad.shared.containers.variables import Variable, Variables

MOST_LONE_CLASSES = 64  # more numbers than this that are all different are no classes
SHADOW_CONTRAST = 0.85  # ground that has less than this share of other ground's brightness is shadow
_LABELS = re.compile(
    r"(?<![a-z])(y|lbls?|targets?|gnd)(?![a-z])|label|class|^y(train|test|val)|(train|test|val)y$", re.I
)
_PLAIN_LABELS = re.compile(r"(.*\.)?(y|labels?|class)", re.IGNORECASE)  # where target_angle is there too
_CLASS_NAMES = re.compile(r"(.*\.)?(classes|(class|label|target)_?names)", re.IGNORECASE)
_SPLIT = re.compile("train|test|val", re.IGNORECASE)


def is_label_name(name: str) -> bool:
    return bool(_LABELS.search(name.rpartition(".")[2]))


def stack_of(
    path: Path, name: str, images: Variable, variables: Variables, shadow: str | None
) -> Stack | None:
    """The chips along the first or the last axis of `images`, or None if it is no stack.

    Flattened chips are unfolded so that their shadows point up, unless `shadow` says that they do not.
    """
    if not may_be_stack(images.shape):
        return None
    axes = [axis for axis, side in enumerate(images.shape) if side != 1]
    # The usual one comes first.
    ends = [axes[-1], axes[0]] if path.suffix.lower() == ".mat" else [axes[0], axes[-1]]
    readings: list[tuple[Any, ...]] = []  # the best has labels, and then square chips
    for axis in ends:
        sides = [images.shape[other] for other in axes if other != axis]
        labels = _labels(name, images.shape[axis], variables)
        if shape := chip_shape(images.shape[axis], sides, labels is not None, images.is_complex):
            readings.append((labels is None, shape[0] != shape[1], len(readings), axis, shape, labels))
    if not readings:
        return None
    *_, axis, shape, labels = min(readings)
    Chip.check_size(*shape[:2])

    def pixels_of(number: int) -> Array:
        index = tuple(
            slice(number, number + 1) if at == axis else slice(None) for at in range(len(images.shape))
        )
        values = images.load(index)
        if len(shape) == 3:
            return grey_of(np.moveaxis(values.squeeze(), values.squeeze().shape.index(3), -1))
        return values.reshape(shape)

    count = images.shape[axis]
    by_columns = len(axes) == 2 and shadow in (None, "up")
    if by_columns := by_columns and _has_shadow_on_the_left([*map(pixels_of, range(min(count, 32)))]):
        log.info("%s: its chips were flattened column by column, to judge by their shadows", path)
    return Stack(
        labels or [None] * count, lambda n: Chip.from_values(pixels_of(n).T if by_columns else pixels_of(n))
    )


def _has_shadow_on_the_left(chips: list[Array]) -> bool:
    """Whether the mean chip is darker left of its centre than above it."""
    mean = np.abs(chips).mean(0)
    side = len(mean)
    beside, across = slice(side // 4, 3 * side // 8), slice(7 * side // 16, 9 * side // 16)
    return bool(np.median(mean[across, beside]) < SHADOW_CONTRAST * np.median(mean[beside, across]))


def _labels(images: str, count: int, variables: Variables) -> list[str | None] | None:
    """Each chip's class, from an array that is named as labels are: numbers, text or one-hot rows."""
    found = {
        name: variable
        for name, variable in variables.items()
        if name != images and is_label_name(name) and count in variable.shape and not variable.is_complex
        if _SPLIT.findall(name.lower()) in ([], _SPLIT.findall(images.lower()))
    }
    found = {name: v for name, v in found.items() if not _CLASS_NAMES.fullmatch(name)} or found
    found = {name: variable for name, variable in found.items() if variable.is_text} or found
    found = {name: variable for name, variable in found.items() if _PLAIN_LABELS.fullmatch(name)} or found
    if len(found) > 1:
        raise InputError(f"{' and '.join(found)} could each be its labels; save it with one of them")
    if not found:
        return None
    (variable,) = found.values()
    values: Any = np.moveaxis(variable.load(), variable.shape.index(count), 0).reshape(count, -1)
    is_one_hot = values.shape[1] > 1
    if is_one_hot and (variable.is_text or not (np.count_nonzero(values, axis=1) == 1).all()):
        return None
    values = values.argmax(1) if is_one_hot else values[:, 0]
    if variable.is_text:
        return [label.strip() or None for label in values.tolist()]
    is_whole = np.isfinite(values).all() and (values % 1 == 0).all()
    if not is_whole or len(np.unique(values)) == count > MOST_LONE_CLASSES:  # such as the coordinates `y`
        return None
    numbers = values.astype(np.int64)
    for key, names in variables.items():
        if names.is_text and _CLASS_NAMES.fullmatch(key):
            classes = np.char.strip(names.load().ravel())
            first = int(numbers.min() > 0 and numbers.max() == len(classes))  # MATLAB counts from 1
            if numbers.min() >= 0 and numbers.max() - first < len(classes):
                return classes[numbers - first].tolist()
    return numbers.astype(str).tolist()
