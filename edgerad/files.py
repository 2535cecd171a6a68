"""Writing a file so that a failure leaves the old one whole."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from edgerad.errors import InputError, naming


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Open a new file that takes `path`'s place once the block has ended well and it is on the disk."""
    check_writable(path)
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}.part")
    try:
        with draft.open("wb") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def check_writable(path: Path, inputs: Sequence[str | os.PathLike[str]] = ()) -> None:
    """Refuse an output path before the long work that would fill it."""
    with naming(path):
        if path.exists() and not path.is_file():
            raise InputError("this is not a regular file; name a file to write")
        if path.exists() and (
            (path.suffix.startswith(".sigmf") and inputs)
            or any(Path(given).exists() and path.samefile(given) for given in inputs)
        ):
            raise InputError("writing here would overwrite data; choose another output")
        if not os.access(path.resolve().parent, os.W_OK):
            raise InputError("its folder is missing or read-only; create the folder or choose another")
