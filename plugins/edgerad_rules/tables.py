"""CSV tables whose columns are known by their names, as publishers and spreadsheets write them."""

import csv
import math
import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

MOST_TITLE_LINES = 30
PLACE_COLUMNS = {
    "latitude": ("latitude", "lat", "latitudedeg"),
    "longitude": ("longitude", "lon", "long", "lng", "longitudedeg"),
}


class Header(NamedTuple):
    delimiter: str
    names: list[str]  # in lower case, and of letters alone
    columns: dict[str, int]  # where each of the wanted columns is

    def cells(self, line: str) -> dict[str, str] | None:
        """The wanted cells of a row. None for an empty row, and for the header where it comes again."""
        row = _split(line, self.delimiter)
        if not "".join(row).strip() or (
            _plain(row[0]) == self.names[0] and [*map(_plain, row)] == self.names
        ):
            return None
        if len(row) <= max(self.columns.values()) or "".join(row[len(self.names) :]).strip():
            raise ValueError(f"it has {len(row)} cells, and the header {len(self.names)}")
        return {key: row[column].strip() for key, column in self.columns.items()}


def header_of(line: str, wanted: Mapping[str, Collection[str]], needed: Collection[str]) -> Header | None:
    """The line as a header, if it names the `needed` columns. `wanted` has the names of each column."""
    for delimiter in ",;\t|":
        names = [*map(_plain, _split(line, delimiter))]
        columns = {key: names.index(name) for key, known in wanted.items() for name in known if name in names}
        if columns.keys() >= set(needed):
            return Header(delimiter, names, columns)
    return None


def number(cell: str) -> float:
    """With a decimal point or comma. An empty cell is NaN."""
    return math.nan if cell.upper() in ("", "NA", "N/A", "NULL") else float(cell.replace(",", "."))


def _split(line: str, delimiter: str) -> list[str]:
    line = line.rstrip("\r\n")
    if '"' not in line:
        return line.split(delimiter)
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))


def _plain(name: str) -> str:
    return re.sub("[^a-z]", "", name.lower())
