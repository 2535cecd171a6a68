"""Tells a CSV list of files from text that holds samples."""

import csv
from pathlib import Path
from typing import NamedTuple

from edgerad.core import named

MAX_TITLE_LINES = 30
is_list_name = named(".csv", ".tsv", ".txt")


class _Header(NamedTuple):
    line: int  # from 0
    delimiter: str
    names: list[str]


def is_chip_list(path: Path) -> bool:
    """Whether a text file's first lines hold a header with a `path` column."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return find_header(file.read(2**14).splitlines()) is not None


def find_header(lines: list[str]) -> _Header | None:
    """The first line with a `path` field, under whichever delimiter makes it one. Titles may lie above."""
    for number, line in enumerate(lines[:MAX_TITLE_LINES]):
        for delimiter in ",;\t|":
            fields = next(csv.reader([line[: 2**14]], delimiter=delimiter, skipinitialspace=True), [])
            names = [field.strip().lstrip("#").strip().lower() for field in fields]
            if "path" in names and (len(names) > 1 or delimiter == "|"):
                return _Header(number, delimiter if len(names) > 1 else ",", names)
    return None
