"""Saves a matplotlib figure as a picture file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from edgerad.errors import UsageError, naming, needs_extra
from edgerad.support.files import replacing

FORMATS = ("png", "svg", "pdf")


@contextmanager
def picture_at(path: Path) -> Iterator[Any]:
    """A figure to draw on, which is saved when the block has ended well."""
    if (kind := path.suffix.lower()[1:]) not in FORMATS:
        raise UsageError(f"{path}: that is no kind of picture; end the name in .{' or .'.join(FORMATS)}")
    with needs_extra("train", "Drawing"):
        from matplotlib.figure import Figure

    yield (figure := Figure((11, 7), layout="constrained"))
    with naming(path), replacing(path) as file:
        figure.savefig(file, format=kind)
