"""Records as lines of text: JSON Lines, CSV, or a table for people."""

import csv
import io
import json
import sys
from abc import abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TextIO

from edgerad.options import option
from edgerad.records import Records
from edgerad.stages import Sink

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def printable(text: str) -> str:
    """Text that stays on its line and cannot steer a terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


@dataclass(kw_only=True)
class TextSink(Sink):
    """Appends to a file, or writes to standard output."""

    path: str = option("-", "The file to append to, or - for standard output")
    _file: TextIO | None = field(default=None, init=False)
    _columns: tuple[str, ...] = field(default=(), init=False)

    def write(self, records: Records) -> None:
        if not len(records):
            return
        if self._file is None and self.path != "-":
            self._file = Path(self.path).open("a", encoding="utf-8", errors="backslashreplace", newline="")  # noqa: SIM115
            self._columns = tuple(records.columns) if self._file.tell() else ()
        file = self._file or sys.stdout
        file.write(self.lines(records, with_header=tuple(records.columns) != self._columns))
        file.flush()
        self._columns = tuple(records.columns)

    def close(self) -> None:
        if self._file is not None:
            self._file.close()
            self._file = None

    @abstractmethod
    def lines(self, records: Records, with_header: bool) -> str: ...


@dataclass(kw_only=True)
class JsonLinesSink(TextSink):
    """One JSON object on each line."""

    name = "jsonl"

    def lines(self, records: Records, with_header: bool) -> str:
        # Encoding column by column takes a third of the time of encoding record by record.
        members: list[str] = []
        varying: list[list[str]] = []
        for name, column in records.columns.items():
            key = json.dumps(name).replace("%", "%%")
            if varying and column.count(column[0]) == len(column):
                members.append(f"{key}: {json.dumps(column[0]).replace('%', '%%')}")
            else:
                members.append(f"{key}: %s")
                varying.append(_json_values(column))
        return "".join(map(f"{{{', '.join(members)}}}\n".__mod__, zip(*varying, strict=True)))


@dataclass(kw_only=True)
class CsvSink(TextSink):
    """Comma-separated values under a header. Text that a spreadsheet would run gets a leading quote."""

    name = "csv"

    def lines(self, records: Records, with_header: bool) -> str:
        text = io.StringIO()
        writer = csv.writer(text)
        if with_header:
            writer.writerow(records.columns)
        writer.writerows(zip(*map(_csv_values, records.columns.values()), strict=True))
        return text.getvalue()


@dataclass(kw_only=True)
class TableSink(TextSink):
    """Aligned columns, for reading."""

    name = "table"
    _widths: dict[str, int] = field(default_factory=dict, init=False)

    def lines(self, records: Records, with_header: bool) -> str:
        columns = []
        for name, column in records.columns.items():
            if name not in ("model", "utc_s"):
                cells = [name] * with_header + [*map(shown, column)]
                width = self._widths[name] = max(self._widths.get(name, 7), *map(len, cells))
                align = str.ljust if name == "input" else str.rjust
                columns.append([align(cell, width) for cell in cells])
        return "".join("  ".join(row) + "\n" for row in zip(*columns, strict=True))


def shown(value: object) -> str:
    """A value as a person reads it."""
    if isinstance(value, float):
        return f"{value:.3f}" if abs(value) >= 0.1 or value == 0 else f"{value:.3g}"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(map(shown, value))
    return "-" if value is None else printable(str(value))


def _json_values(column: list[Any]) -> list[str]:
    if {list, dict} & set(map(type, column)):
        return list(map(json.dumps, column))
    return json.dumps(column, separators=("\n", ":"))[1:-1].split("\n")


def _csv_values(column: list[Any]) -> list[Any]:
    if set(map(type, column)) <= {int, float, type(None)}:
        return column
    return [_csv_value(value) for value in column]


def _csv_value(value: object) -> object:
    if isinstance(value, str):
        return f"'{value}" if value.startswith(_FORMULA_STARTS) else value
    if isinstance(value, bool):
        return "true" if value else "false"
    return json.dumps(value) if isinstance(value, list | dict) else value
