"""CSV lists of chips, as spreadsheets save them: a `path` column, a `label` column and any others."""

import csv
import re
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from edgerad.core import InputError, UsageError
from edgerad.shared.lists import find_header
from edgerad.shared.read_options import ReadOptions

MAX_LIST_BYTES = 2**27


# The headings of the geometry columns, by the fields of `ReadOptions`. A unit may follow.
_GEOMETRY_COLUMNS = {
    "depression_deg": r"depression([ _-]?angle)?([ _-]*\(?deg(rees)?\)?)?",
    "pixel_spacing_m": r"pixel[ _-]?spacing([ _-]*\(?m\)?)?",
    "scale": "scale",
    "shadow": "shadow",
}


class _PathAndLabel(NamedTuple):
    path: Path
    label: str | None


class ChipEntry(_PathAndLabel):
    """A (path, label) pair, which also knows what a list's columns state of the chip."""

    geometry: Mapping[str, Any] = {}


def read_list(path: Path, labelled: bool) -> list[ChipEntry]:
    """The list's rows in order. Whether their files exist shows when each is opened."""
    if path.stat().st_size > MAX_LIST_BYTES:
        raise InputError(f"a list may have {MAX_LIST_BYTES >> 20} MB; split it")
    try:
        with path.open(encoding="utf-8-sig") as file:
            lines = [line.replace("\0", "") for line in file]  # fixed-width exports pad with it
        entries = _entries(lines, path.parent, labelled)
    except UnicodeDecodeError as error:
        raise InputError("it is not UTF-8 text; save it as CSV UTF-8") from error
    except csv.Error as error:
        raise InputError(f"it is not valid CSV ({error}); save it again as CSV UTF-8") from error
    if not entries:
        raise InputError("it lists no chips; add a row for each below the header")
    return entries


def _entries(lines: list[str], folder: Path, labelled: bool) -> list[ChipEntry]:
    header = find_header(lines)
    if header is None:
        raise InputError("it has no column 'path'; begin the list with the header path,label")
    names = header.names
    if labelled and "label" not in names:
        raise InputError("it has no column 'label'; add one that gives each chip's class")
    if names.count("path") > 1 or names.count("label") > 1:
        raise InputError("it has two columns called 'path' or 'label'; rename one")
    path_at, label_at = names.index("path"), names.index("label") if "label" in names else None
    rows = csv.reader(lines[header.line + 1 :], delimiter=header.delimiter, skipinitialspace=True)
    geometry_at = {
        field: at
        for field, heading in _GEOMETRY_COLUMNS.items()
        for at, column in enumerate(names)
        if re.fullmatch(heading, column)
    }
    entries, line = [], 0
    for row in rows:
        row += [""] * (len(names) - len(row))
        name, label = row[path_at].strip(), "" if label_at is None else row[label_at].strip()
        if rows.line_num > line + 1 and "\n" in name + label + row[-1][-1:]:
            raise InputError(f"line {header.line + line + 2} opens a quote that it does not close; close it")
        line = rows.line_num
        if not (name or label) or name.lower() == "path" or row[0].startswith("# "):
            continue  # an empty row, the header of a second list that was appended, or a comment
        place = f"line {header.line + 1 + rows.line_num}"
        if "".join(row[len(names) :]).strip():
            raise InputError(f"{place} has more fields than the header; quote any with {header.delimiter!r}")
        if not name or (labelled and not label):
            raise InputError(f"{place} gives no {'label' if name else 'path'}; add one or remove the row")
        entries.append(ChipEntry(folder / name.replace("\\", "/"), label or None))
        try:
            entries[-1].geometry = _geometry(*((field, row[at]) for field, at in geometry_at.items()))
        except UsageError as error:
            raise InputError(f"{place}: {str(error).removeprefix('--')}, or rename that column") from error
    return entries


@lru_cache(maxsize=256)
def _geometry(*cells: tuple[str, str]) -> dict[str, Any]:
    """A row's (field, text) pairs as checked values. An empty cell states nothing."""
    stated: dict[str, Any] = {}
    for field, text in cells:
        if (text := text.strip().lower()) in ("", "nan", "na", "n/a"):
            continue
        try:
            words = field in ("scale", "shadow")
            stated[field] = re.sub("[ _]", "-", text) if words else float(text.rstrip("°").replace(",", "."))
        except ValueError as error:
            raise UsageError(f"{ReadOptions.flag(field)} is {text!r}; give a number") from error
    return ReadOptions(**stated).geometry()
