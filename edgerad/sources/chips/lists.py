"""CSV lists of chips, as spreadsheets save them: a `path` column, a `label` column and any others."""

import csv
from pathlib import Path
from typing import NamedTuple

from edgerad.errors import InputError
from edgerad.roles.reader import named

MAX_LIST_BYTES = 2**27
MAX_TITLE_LINES = 30

is_list_name = named(".csv", ".tsv", ".txt")


class ChipEntry(NamedTuple):
    path: Path
    label: str | None


class _Header(NamedTuple):
    line: int  # from 0
    delimiter: str
    names: list[str]


def is_chip_list(path: Path) -> bool:
    """Whether a text file's first lines hold a header with a `path` column."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return _find_header(file.read(2**14).splitlines()) is not None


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
    header = _find_header(lines)
    if header is None:
        raise InputError("it has no column 'path'; begin the list with the header path,label")
    names = header.names
    if labelled and "label" not in names:
        raise InputError("it has no column 'label'; add one that gives each chip's class")
    if names.count("path") > 1 or names.count("label") > 1:
        raise InputError("it has two columns called 'path' or 'label'; rename one")
    path_at, label_at = names.index("path"), names.index("label") if "label" in names else None
    rows = csv.reader(lines[header.line + 1 :], delimiter=header.delimiter, skipinitialspace=True)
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
    return entries


def _find_header(lines: list[str]) -> _Header | None:
    """The first line with a `path` field, under whichever delimiter makes it one. Titles may lie above."""
    for number, line in enumerate(lines[:MAX_TITLE_LINES]):
        for delimiter in ",;\t|":
            fields = next(csv.reader([line[: 2**14]], delimiter=delimiter, skipinitialspace=True), [])
            names = [field.strip().lstrip("#").strip().lower() for field in fields]
            if "path" in names and (len(names) > 1 or delimiter == "|"):
                return _Header(number, delimiter if len(names) > 1 else ",", names)
    return None
