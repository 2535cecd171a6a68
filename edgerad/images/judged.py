"""Which scenes of a watched folder have been judged. It is kept on disk, and knows a scene by its content."""

import hashlib
import json
import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path

from edgerad.core import AppendedFile, InputError, naming, replacing

FIRST_LINE = b'["edgerad: scenes judged", 1]\n'
SAMPLES, SAMPLE_BYTES = 128, 2**15  # of a larger file, only these are read to tell it from others

Stamp = tuple[int, int]  # a scene's size, and when it last changed


def fingerprint(files: Sequence[Path]) -> str:
    digest = hashlib.blake2b(digest_size=16)
    for path in files:
        with path.open("rb") as file:
            digest.update((size := os.fstat(file.fileno()).st_size).to_bytes(8))
            for start in (*range(0, size, max(size // SAMPLES, SAMPLE_BYTES)), max(size - SAMPLE_BYTES, 0)):
                file.seek(start)
                digest.update(file.read(SAMPLE_BYTES))
    return digest.hexdigest()


class Judged:
    """A file with a line for each scene: its fingerprint, its name in the folder, and its stamp."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.stamps: dict[str, Stamp] = {}  # the latest of each name
        self._places = defaultdict[str, dict[str, Stamp]](dict)  # where each fingerprint was seen
        with naming(path), path.open("rb") as file:
            if file.readline(len(FIRST_LINE)) != FIRST_LINE:
                raise InputError("it is not edgerad's memory of a folder; give ?memory= another file")
            for line in file:
                with suppress(ValueError, TypeError):  # a power cut left half a line
                    content, name, (size, changed_ns) = json.loads(line)
                    self.stamps[name] = self._places[content][name] = size, changed_ns

    @staticmethod
    def begin(path: Path, scenes: Sequence[tuple[str, str, Stamp]]) -> None:
        with naming(path), replacing(path) as file:
            file.write(FIRST_LINE + "".join(f"{json.dumps(scene)}\n" for scene in scenes).encode())

    def knows(self, content: str, name: str, folder: Mapping[str, Stamp]) -> bool:
        """Whether a scene was judged under this name, or has moved to it. A second copy is a new scene."""
        places = self._places.get(content, {})
        return name in places or any(folder.get(other) != stamp for other, stamp in places.items())

    def add(self, content: str, name: str, stamp: Stamp) -> None:
        self.stamps[name] = self._places[content][name] = stamp
        with naming(self.path), closing(AppendedFile(self.path)) as file:
            file.append(f"{json.dumps([content, name, stamp])}\n")
            file.sync()
