"""Records as lines of text: JSON Lines, CSV, or a table for people."""

import csv
import io
import json
import re
import sys
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from edgerad.core.data.records import Records
from edgerad.core.errors import log, naming
from edgerad.core.roles.sink import FileSink
from edgerad.core.sinks.appending import AppendedFile, first_line
from edgerad.core.sinks.columns import each_once, joined
from edgerad.core.support.tables import aligned
from edgerad.core.support.text import shown

_NOT_IN_TABLES = ("model", "utc_s", "outline", "message", "zone_m")
_DEGREES = ("latitude_deg", "longitude_deg")  # shown to about a metre
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@dataclass(kw_only=True)
class TextSink(FileSink):
    """Appends to a file, or writes to standard output.

    A file is continued only by lines like its first. Others go to NAME.2.EXT, NAME.3.EXT and so on.
    """

    _files: dict[str, AppendedFile] = field(default_factory=dict, init=False)  # by how they start
    _printed: tuple[str, ...] = field(default=(), init=False)

    def open(self) -> None:
        path = Path(self.path)
        if self.path != "-" and not path.is_fifo():  # opening a pipe waits for its reader
            with naming(path):
                path.open("ab").close()

    def write(self, records: Records) -> None:
        if not len(records := self.fitted(records)):
            return
        if self.path == "-":
            sys.stdout.write(self.lines(records, with_header=tuple(records.columns) != self._printed))
            sys.stdout.flush()
            self._printed = tuple(records.columns)
            return
        file = self._file_for(records)
        file.append(self.lines(records, with_header=file.is_empty))

    def write_whole(self, batches: Sequence[Records]) -> None:
        """All of them reach the disk or none, and those that a file already ends with are not repeated."""
        if self.path == "-":
            for records in batches:
                self.write(records)
            return
        layouts = defaultdict[str, list[Records]](list)
        for records in filter(len, map(self.fitted, batches)):
            layouts[self.start(records)].append(records)
        with ExitStack() as stack:
            for own in layouts.values():
                file, texts = self._file_for(own[0]), [self.lines(records, False) for records in own]
                if not file.ends_with("".join(texts)):
                    stack.enter_context(file.undone_on_error())
                    file.append("".join([self.lines(own[0], True), *texts[1:]] if file.is_empty else texts))
                    file.sync()

    def _file_for(self, records: Records) -> AppendedFile:
        start = self.start(records)
        if start in self._files and not self._files[start].is_current:
            self._files.pop(start).close()
        if start not in self._files:
            self._files[start] = AppendedFile(self._path_for(start))
        return self._files[start]

    def close(self) -> None:
        while self._files:
            self._files.popitem()[1].close()

    def fitted(self, records: Records) -> Records:
        return records

    def _path_for(self, start: str) -> Path:
        asked = path = Path(self.path)
        number = 1
        while (line := first_line(path)) and not re.match(start, line):
            number += 1
            path = asked.with_name(f"{asked.stem}.{number}{asked.suffix}")
        if path != asked:
            log.warning("%s holds lines of another layout, so these go to %s", asked, path)
        return path

    @abstractmethod
    def start(self, records: Records) -> str:
        """A pattern for the first line of a file that these records may be added to."""

    @abstractmethod
    def lines(self, records: Records, with_header: bool) -> str: ...


@dataclass(kw_only=True)
class JsonLinesSink(TextSink):
    """One JSON object on each line."""

    name = "jsonl"

    def start(self, records: Records) -> str:
        return r'\{"'

    def lines(self, records: Records, with_header: bool) -> str:
        before = [
            f"{', ' if place else '{'}{json.dumps(name)}: " for place, name in enumerate(records.columns)
        ]
        return joined(records, before, "}\n", json.dumps, null="null")


@dataclass(kw_only=True)
class CsvSink(TextSink):
    """Comma-separated values under a header. Text that a spreadsheet would run gets a leading quote."""

    name = "csv"
    _layout: tuple[str, ...] = field(default=(), init=False)
    _of_kinds: dict[str, tuple[str, ...]] = field(default_factory=dict, init=False)

    def fitted(self, records: Records) -> Records:
        """Records that have only some of the latest columns get empty cells, and so stay in that table."""
        if self.path != "-":  # a kind keeps to its file
            self._layout = self._of_kinds.get(records.kind, self._layout)
        if not records.columns.keys() <= set(self._layout):
            self._layout = tuple(records.columns)
        self._of_kinds[records.kind] = self._layout
        columns = {name: records.columns.get(name) or [None] * len(records) for name in self._layout}
        return Records(records.kind, columns)

    def start(self, records: Records) -> str:
        return re.escape(",".join(records.columns)) + r"\s*$"

    def lines(self, records: Records, with_header: bool) -> str:
        header = ",".join(map(_csv_quoted, records.columns)) + "\r\n"
        before = ["", *[","] * (len(records.columns) - 1)]
        return header * with_header + joined(records, before, "\r\n", _csv_value, null="")


@dataclass(kw_only=True)
class TableSink(TextSink):
    """Aligned columns, for reading."""

    name = "table"
    _widths: dict[str, int] = field(default_factory=dict, init=False)

    def start(self, records: Records) -> str:
        names = [re.escape(name) for name in records.columns if name not in _NOT_IN_TABLES]
        return rf" *{' +'.join(names)}\s*$"

    def lines(self, records: Records, with_header: bool) -> str:
        columns = {
            name: [name] * with_header + each_once(_shown_degrees if name in _DEGREES else shown, column)
            for name, column in records.columns.items()
            if name not in _NOT_IN_TABLES
        }
        self._widths = dict.fromkeys(columns, 7) | self._widths
        return "\n".join(aligned(columns, self._widths, right=columns.keys() - {"input"})) + "\n"


def _shown_degrees(value: object) -> str:
    return f"{value:.5f}" if isinstance(value, float) else shown(value)


def _csv_value(value: object) -> str:
    if isinstance(value, str):
        return _csv_quoted(f"'{value}" if value.startswith(_FORMULA_STARTS) else value)
    return "" if value is None else _csv_quoted(json.dumps(value))


def _csv_quoted(text: str) -> str:
    csv.writer(line := io.StringIO()).writerow([text, ""])  # alone, an empty field would be quoted
    return line.getvalue().removesuffix(",\r\n")
