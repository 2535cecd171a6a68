"""Finds the files below a folder, and the reader that claims each."""

import os
from collections.abc import Iterator
from pathlib import Path

from edgerad.core.registry import plugins
from edgerad.core.roles.reader import Reader


def files_under(folder: Path) -> list[Path]:
    """The visible files in and below a folder, by name. A link is left out if it leads to another of them."""
    found = list(_walk(folder, set()))
    if not any(is_link for _, is_link in found):
        return [path for path, _ in found]
    first = {path.resolve(): path for path, _ in sorted(found, key=lambda item: item[1])[::-1]}
    kept = set(first.values())
    return [path for path, _ in found if path in kept]


def _walk(folder: Path, seen: set[Path]) -> Iterator[tuple[Path, bool]]:
    if (real := folder.resolve()) in seen:
        return
    seen.add(real)
    with os.scandir(folder) as listing:
        entries = sorted(listing, key=lambda entry: (entry.is_symlink() and entry.is_dir(), entry.name))
    for entry in entries:
        if is_hidden(entry.name):
            continue
        if entry.is_dir():
            yield from _walk(folder / entry.name, seen)
        elif entry.is_file():
            yield folder / entry.name, entry.is_symlink()


def is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name in ("__MACOSX", "@eaDir", "lost+found")


def reader_for(path: Path, task: str | None = None) -> Reader | None:
    """The reader that claims a file for this task, or for any."""
    offers = plugins().offers("reader").values()
    for _, reader in offers:
        if reader.exclusive and reader.claims(path):
            return reader if task in (None, reader.task) else None
    for _, reader in offers:
        if not reader.exclusive and task in (None, reader.task) and reader.claims(path):
            return reader
    return None
