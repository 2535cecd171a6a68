"""A folder as a live source: each scene is given once it has been written."""

import time
import weakref
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, get_args
from urllib.parse import parse_qsl

from edgerad.core import InputError, InputFile, Source, UsageError
from edgerad.images.scene_files.finding import scene_files
from edgerad.shared.read_options import ReadOptions

POLL_S, LOOK_EVERY_S = 0.02, 0.5
SETTLED_S = 1.0  # a file that has not changed for so long is taken to be whole
MOST_WAITING = 4  # files given and not yet judged; the rest wait in the folder, so none is ever shed

Stamp = tuple[int, int]  # a file's size, and when it last changed


@dataclass(kw_only=True)
class FolderSource(Source):
    """Scenes as they appear in or below a folder: folder://PATH, or folder://PATH?land=FILE&scale=db."""

    name = "folder"
    is_steady = False

    def __post_init__(self) -> None:
        super().__post_init__()
        path, _, query = self.address.partition("://")[2].partition("?")
        if not path:
            raise UsageError(f"{self.address}: there is no path; write folder://PATH")
        settings = dict(parse_qsl(query.replace("+", "%2B"), keep_blank_values=True))
        self._folder, self._new_only = Path(path).expanduser(), settings.pop("new", None) is not None
        self._options = _read_options(settings)

    def open(self) -> None:
        if not self._folder.is_dir():
            raise InputError(f"{self._folder}: there is no such folder; create it, or name another")
        self._given = self._stamps() if self._new_only else {}
        self._seen: dict[Path, tuple[Stamp, float]] = {}  # and since when
        self._waiting: weakref.WeakSet[InputFile] = weakref.WeakSet()
        self._ready: list[Path] = []
        self._look_s = 0.0

    def read(self) -> Iterator[InputFile]:
        time.sleep(POLL_S)
        if not self._ready and time.monotonic() >= self._look_s:
            self._look()
        while self._ready and len(self._waiting) < MOST_WAITING:
            self._waiting.add(file := InputFile(self._ready.pop(), self._options))
            yield file

    def _look(self) -> None:
        start_s, stamps = time.monotonic(), self._stamps()
        now_s = time.monotonic()
        self._look_s = now_s + max(LOOK_EVERY_S, 20 * (now_s - start_s))  # a crowded folder is listed less
        self._given = {path: stamp for path, stamp in self._given.items() if stamps.get(path) == stamp}
        self._seen = {
            path: self._seen[path] if path in self._seen and self._seen[path][0] == stamp else (stamp, now_s)
            for path, stamp in stamps.items()
            if path not in self._given
        }
        settled = {
            path: stamp for path, (stamp, since_s) in self._seen.items() if now_s - since_s >= SETTLED_S
        }
        self._given |= settled
        self._ready = sorted(settled, key=lambda path: (settled[path][1], path), reverse=True)

    def _stamps(self) -> dict[Path, Stamp]:
        while True:
            try:
                paths = scene_files(self._folder)
                break
            except FileNotFoundError:  # a folder below it went while it was being listed
                if not self._folder.is_dir():
                    raise
        stamps = {}
        for path in paths:
            with suppress(FileNotFoundError):
                if (status := path.stat()).st_size:
                    stamps[path] = status.st_size, status.st_mtime_ns
        return stamps


def _read_options(settings: dict[str, str]) -> ReadOptions:
    known = {field.metadata["flag"].lstrip("-"): field for field in fields(ReadOptions) if field.metadata}
    values: dict[str, Any] = {}
    for key, text in settings.items():
        if key not in known:
            raise UsageError(f"a folder has no setting {key}; give new, or a flag of infer, as in ?land=FILE")
        kind = next((kind for kind in (int, float, Path) if kind in get_args(known[key].type)), str)
        try:
            values[known[key].name] = kind(text)
        except ValueError as error:
            raise UsageError(f"a folder's {key} is {text!r}; give a number") from error
    return ReadOptions(**values)
