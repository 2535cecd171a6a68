"""A folder as a live source: each scene is given once, when it has been written."""

import hashlib
import os
import stat
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path
from typing import Any, get_args
from urllib.parse import parse_qsl

from edgerad.core import InputError, InputFile, Source, UsageError, files_under, log, naming
from edgerad.core.live import usual_state_folder
from edgerad.images.judged import Judged, Stamp, fingerprint
from edgerad.images.scene_files.finding import listed, scene_files
from edgerad.images.scene_files.products import twin_names
from edgerad.shared.read_options import ReadOptions

MEMORY_NAME = ".edgerad-judged"
POLL_S, LOOK_EVERY_S = 0.02, 0.5
SETTLED_S = 1.0  # a file that has not changed for so long is taken to be whole
STALLED_S = 60.0  # or so long, if parts of it were never written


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
        self._memory = settings.pop("memory", None)
        self._others: set[Path] = set()  # archives and images that no reader takes
        self._options = _read_options(settings)

    def open(self) -> None:
        if not self._folder.is_dir():
            raise InputError(f"{self._folder}: there is no such folder; create it, or name another")
        self._stamps = self._listed()
        if not (path := self._memory_path()).exists():
            passed = []
            for name, stamp in self._stamps.items() if self._new_only else ():
                with suppress(OSError):
                    passed.append((fingerprint(_files_of(self._folder / name)), name, stamp))
            Judged.begin(path, passed)
        self._judged = Judged(path)
        self._given = dict(self._judged.stamps)  # and those refused, which the next start tries again
        if count := len(self._given.items() & self._stamps.items()):
            log.info("%s: passing over %d earlier scenes, which %s lists", self._folder, count, path)
        self._seen: dict[str, tuple[Stamp, float]] = {}  # and since when
        self._ready: list[str] = []
        self._look_s = 0.0
        self._turn = threading.Semaphore()  # one file is given at a time; the rest wait in the folder

    def read(self) -> Iterator[InputFile]:
        if not self._ready:
            time.sleep(POLL_S)
            if time.monotonic() >= self._look_s:
                self._look()
        elif self._turn.acquire(timeout=POLL_S):
            if file := self._if_new(self._ready.pop()):
                yield file
            else:
                self._turn.release()

    def _if_new(self, name: str) -> InputFile | None:
        path, stamp = self._folder / name, self._stamps[name]
        try:
            content = fingerprint(_files_of(path))
        except OSError:  # its reader will say why, unless it has gone
            content = ""
        if _stamp(path) != stamp:
            return None
        self._given[name] = stamp
        twins = twin_names(path.name)
        is_repacked = twins and any(Path(other).name in twins for other in self._judged.stamps)
        if not (is_repacked or self._judged.knows(content, name, self._stamps)):
            return InputFile(path, self._options, partial(self._done, content, name, stamp))
        with suppress(InputError):  # this only spares the next start from reading it again
            self._judged.add(content, name, stamp)
        return None

    def _done(self, content: str, name: str, stamp: Stamp, is_delivered: bool) -> None:
        try:
            if is_delivered:
                self._judged.add(content, name, stamp)
        finally:
            self._turn.release()

    def _look(self) -> None:
        start_s, self._stamps = time.monotonic(), self._listed()
        now_s = time.monotonic()
        self._given = dict(self._given.items() & self._stamps.items())
        self._seen = {
            name: self._seen[name] if name in self._seen and self._seen[name][0] == stamp else (stamp, now_s)
            for name, stamp in self._stamps.items()
            if name not in self._given
        }
        settled = {name: now_s - s for name, (_, s) in self._seen.items() if now_s - s >= SETTLED_S}
        written = _being_written() if settled else set()
        whole = [name for name in settled if _is_whole(self._folder / name, settled[name], written)]
        self._ready = sorted(whole, key=lambda name: (self._stamps[name][1], name), reverse=True)
        self._look_s = now_s + max(LOOK_EVERY_S, 20 * (time.monotonic() - start_s))  # slow looks are fewer

    def _listed(self) -> dict[str, Stamp]:
        others: list[Path] = []
        while True:
            try:
                paths = scene_files(self._folder, others)
                break
            except FileNotFoundError:  # a folder below it went while it was being listed
                if not self._folder.is_dir():
                    raise
        if unnamed := sorted({*others} - self._others):
            log.warning(
                "%s: passed over %s; unpack or convert them", self._folder, listed(unnamed, self._folder)
            )
        self._others = {*others}
        return {str(path.relative_to(self._folder)): stamp for path in paths if (stamp := _stamp(path))}

    def _memory_path(self) -> Path:
        if self._memory:
            return Path(self._memory).expanduser()
        if os.access(self._folder, os.W_OK):
            return self._folder / MEMORY_NAME
        with naming(state := usual_state_folder()):
            state.mkdir(parents=True, exist_ok=True)
        return state / f"judged-{hashlib.sha256(bytes(self._folder.resolve())).hexdigest()[:16]}"


def _files_of(path: Path) -> list[Path]:
    """A product may be a folder."""
    return files_under(path) if path.is_dir() else [path]


def _stamp(path: Path) -> Stamp | None:
    """None for a scene that is empty or has gone."""
    with suppress(FileNotFoundError):
        found = [file.stat() for file in _files_of(path)]
        if size := sum(status.st_size for status in found):
            return size, max(status.st_mtime_ns for status in found)
    return None


def _being_written() -> set[Path]:
    """The files that are open for writing, as far as Linux lets this user see."""
    found = set()
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            for link in (process / "fd").iterdir():
                with suppress(OSError):
                    if link.lstat().st_mode & stat.S_IWUSR:
                        found.add(link.readlink())
    return found


def _is_whole(path: Path, unchanged_s: float, being_written: set[Path]) -> bool:
    """A copy may stall, and one that was given its full size at the start would then read as blank."""
    for part in _files_of(path):
        if part.resolve() in being_written:
            return False
        with suppress(OSError), part.open("rb") as file:
            status = os.fstat(file.fileno())
            has_holes = file.seek(0, os.SEEK_HOLE) < status.st_size
            if has_holes and max(unchanged_s, time.time() - status.st_ctime) < STALLED_S:
                return False
    return True


def _read_options(settings: dict[str, str]) -> ReadOptions:
    known = {field.metadata["flag"].lstrip("-"): field for field in fields(ReadOptions) if field.metadata}
    values: dict[str, Any] = {}
    for key, text in settings.items():
        if key not in known:
            raise UsageError(
                f"a folder has no setting {key}; give new, memory, or a flag of infer, as in ?land=FILE"
            )
        kind = next((kind for kind in (bool, int, float, Path) if kind in get_args(known[key].type)), str)
        try:
            values[known[key].name] = text != "false" if kind is bool else kind(text)
        except ValueError as error:
            raise UsageError(f"a folder's {key} is {text!r}; give a number") from error
    return ReadOptions(**values)
