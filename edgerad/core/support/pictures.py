"""Saves pictures, and never over a user's own."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from edgerad.core.errors import InputError, UsageError, naming, needs_extra
from edgerad.core.support.files import check_writable, replacing

FORMATS = ("png", "svg", "pdf")
MARK, _HEADER_BYTES = "Drawn by edgerad", 256  # its own pictures have MARK in these first bytes


@contextmanager
def picture_at(path: Path) -> Iterator[Any]:
    """A figure to draw on, which is saved when the block has ended well."""
    if (kind := path.suffix.lower()[1:]) not in FORMATS:
        raise UsageError(f"{path}: that is no kind of picture; end the name in .{' or .'.join(FORMATS)}")
    if kind == "png":
        check_replaceable(path)
    with needs_extra("train", "Drawing"):
        from matplotlib.figure import Figure

    yield (figure := Figure((11, 7), layout="constrained"))
    with naming(path), replacing(path) as file:
        figure.savefig(file, format=kind, metadata={"Software": MARK} if kind == "png" else None)


def check_replaceable(path: Path) -> None:
    """Only a picture that was drawn here is replaced: `--picture *.png` must not overwrite an input."""
    check_writable(path)
    with naming(path):
        if path.exists() and path.stat().st_size:
            with path.open("rb") as file:
                if MARK.encode() not in file.read(_HEADER_BYTES):
                    raise InputError(
                        "writing here would overwrite a file that edgerad did not draw; choose another"
                    )


def cannot_draw(name: object) -> UsageError:
    return UsageError(f"{name}: only one file of samples can be drawn; name one, or leave out --picture")
