"""A text file that grows for months, through restarts, log rotation and a full disk."""

import os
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
        self.is_empty = not os.fstat(self._file.fileno()).st_size
        if not self.is_empty:
            with path.open("rb") as file:
                file.seek(-1, os.SEEK_END)
                if file.read() != b"\n":  # a power cut left half a line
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
        data, written = memoryview(text.encode("utf-8", "backslashreplace")), 0
        try:
            while written < len(data):
                written += self._file.write(data[written:])
        except OSError:
            if written and self._file.seekable():
                self._file.truncate(self._file.tell() - written)
            raise
        self.is_empty = False

    def close(self) -> None:
        self._file.close()
