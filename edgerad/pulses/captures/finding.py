"""Finds captures on disk, and opens each with the reader that claims it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TypeVar

from edgerad.core import InputError, files_under, load_radar, naming, plugins, reader_for, reading
from edgerad.pulses.captures.sigmf import COLLECTION, DATA, META, recordings_of
from edgerad.pulses.captures.twins import captures_in, raw_files_in
from edgerad.pulses.data.capture import Capture
from edgerad.pulses.raw.captures import RawCapture, open_raw
from edgerad.shared.read_options import ReadOptions
from edgerad.shared.reading import NO_OPTIONS, check_file, read_file, unreadable

T = TypeVar("T")


def find_captures(path: Path, options: ReadOptions | None = None) -> list[Path]:
    """The capture at `path`, or those in and below that folder, or those of that SigMF collection."""
    if path.suffix.lower() == COLLECTION:
        with reading(path):
            return recordings_of(path)
    if not path.is_dir():
        return [path]
    with naming(path):
        files = _without_companions(files_under(path))
        readers = {file: reader for file in files if (reader := reader_for(file, "sea"))}
        if description := (options or NO_OPTIONS).radar_file:
            captures = recordings_among(raw_files_in(readers), description)
        else:
            captures = captures_in(path, readers)
        if not captures:
            raise unreadable("this folder holds no captures", files, "sea")
    return captures


def pairs_once(inputs: Sequence[T]) -> list[T]:
    """The inputs without a SigMF data file whose metadata is among them, as a shell's `pier.*` gives."""
    paths = [Path(item) if isinstance(item, str | PathLike) else None for item in inputs]
    halves = {path.with_suffix(DATA) for path in paths if path and path.suffix == META}
    return [item for item, path in zip(inputs, paths, strict=True) if not halves or path not in halves]


def open_capture(path: str | Path, options: ReadOptions | None = None) -> Capture:
    """Open a capture in any format that a reader knows. Its samples are read as they are needed."""
    if not Path(path).exists() and Path(f"{path}{META}").exists():  # a SigMF pair, by its shared name
        path = f"{path}{META}"
    if raw := open_raw_file(path, options):
        with naming(path):
            return raw.checked()
    return read_file(path, "sea", options)


def open_raw_file(path: str | Path, options: ReadOptions | None = None) -> RawCapture | None:
    """Raw samples and what looks wrong in them, if a radar's description is given or lies beside them."""
    path, options = Path(path), options or NO_OPTIONS
    with reading(path):
        if not (description := options.radar_file or description_of(path)):
            return None
        check_file(path)
        return open_raw(path, load_radar(description), replace(options, radar_file=description))


def _without_companions(files: list[Path]) -> list[Path]:
    """These files without the logs that a vendor's recorder wrote with any recording among them."""
    for offer in plugins().offers("preprocessor").values():
        if (patterns := offer.item.companions) and any(map(offer.item.description_of, files)):
            files = [file for file in files if not any(map(file.match, patterns))]
    return files


def recordings_among(files: list[Path], description: Path) -> list[Path]:
    """These files without those that the description names, and without a recording's later parts."""
    preprocessor = load_radar(description)
    others = {value.resolve() for value in preprocessor.options().values() if isinstance(value, Path)}
    for file in files:
        with suppress(InputError):  # a part that lacks its first is reported when it is opened
            others |= {part.resolve() for part in preprocessor.parts_of(file)[1:]}
    return [file for file in files if file.resolve() not in others]


def description_of(recording: Path) -> Path | None:
    """The description that a vendor's recorder put beside these samples."""
    found = (offer.item.description_of(recording) for offer in plugins().offers("preprocessor").values())
    return next(filter(None, found), None)


def recording_at(path: Path) -> Path:
    """A vendor's folder stands for its one recording."""
    recordings = [*filter(description_of, path.iterdir())] if path.is_dir() else []
    return recordings[0] if len(recordings) == 1 else path
