"""A text file that grows for months, through restarts, log rotation and a full disk."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

LONGEST_FIRST_LINE = 2**16


def first_line(path: Path) -> str:
    """Empty for a file that is new, or that is a pipe or a device."""
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return file.readline(LONGEST_FIRST_LINE).decode("utf-8-sig", "replace")


class AppendedFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._file: BinaryIO = path.open("ab", buffering=0)
        self.is_empty = not self._size
        if not self.is_empty and not self.ends_with("\n"):  # a power cut left half a line
            self.append("\n")

    @property
    def is_current(self) -> bool:
        """False once the file has been moved, deleted or emptied."""
        try:
            named = self.path.stat()
        except FileNotFoundError:
            return False
        emptied = self.path.is_file() and not named.st_size and not self.is_empty
        return os.path.samestat(named, os.fstat(self._file.fileno())) and not emptied

    def append(self, text: str) -> None:
        """Write all of the text or, where the disk fills, none of it."""
        data, written = memoryview(_encoded(text)), 0
        try:
            while written < len(data):
                written += self._file.write(data[written:])
        except OSError:
            self._take_back(written)
            raise
        self.is_empty = False

    @contextmanager
    def undone_on_error(self) -> Iterator[None]:
        """What is appended inside stays only if the block ends well."""
        size, was_empty = self._size, self.is_empty
        try:
            yield
        except OSError:
            self._take_back(self._size - size)
            self.is_empty = was_empty
            raise

    def ends_with(self, text: str) -> bool:
        if not 0 < len(data := _encoded(text)) <= self._size:
            return False
        with self.path.open("rb") as file:
            file.seek(-len(data), os.SEEK_END)
            return file.read() == data

    def sync(self) -> None:
        if self.path.is_file():
            os.fsync(self._file.fileno())

    def close(self) -> None:
        self._file.close()

    @property
    def _size(self) -> int:
        return os.fstat(self._file.fileno()).st_size

    def _take_back(self, count: int) -> None:
        if count and self._file.seekable():
            self._file.truncate(self._size - count)


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "backslashreplace")
