"""Records as points on a map."""

import json
import logging
import os
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from edgerad.core import FileSink, InputError, Records, naming

log = logging.getLogger("edgerad")

START, END = '{"type": "FeatureCollection", "features": [\n', "]}\n"  # a feature stands on each line between
_LONGEST_LINE_BYTES = 2**16


@dataclass(kw_only=True)
class GeoJsonSink(FileSink):
    """One GeoJSON collection with a point for each record. A file is whole after every write."""

    name = "geojson"

    _printed: bool = field(default=False, init=False)
    _warned: bool = field(default=False, init=False)

    def open(self) -> None:
        if self.path == "-":
            sys.stdout.write(START)
        else:
            with naming(self.path):
                self._add_to_file([])

    def carries(self, kind: str) -> bool:
        return kind != "status"

    def write(self, records: Records) -> None:
        if not self.carries(records.kind):
            return
        features = [json.dumps(self._feature(record)) for record in records]
        if self.path != "-":
            self._add_to_file(features)
        elif features:
            print(_lines(features, self._printed), end="", flush=True)
            self._printed = True

    def close(self) -> None:
        if self.path == "-":
            print(END, end="", flush=True)

    def _feature(self, record: dict[str, Any]) -> dict[str, Any]:
        if "outline" in record:
            area = {"type": "MultiPolygon", "coordinates": record.pop("outline")}
            return {"type": "Feature", "geometry": area, "properties": record}
        place = [record.get("longitude_deg"), record.get("latitude_deg")]
        if None in place and not self._warned:
            self._warned = True
            log.warning(
                "%s: it does not say where it lies, so its features have no point", record.get("input")
            )
        point = None if None in place else {"type": "Point", "coordinates": place}
        return {"type": "Feature", "geometry": point, "properties": record}

    def _add_to_file(self, features: list[str]) -> None:
        """They take the place of the closing line, or of a line that a power cut left unfinished."""
        with Path(self.path).open("a+b") as file:
            if not file.tell():
                file.write(START.encode())
            file.seek(0)
            if file.read(len(START)) != START.encode():
                raise InputError("it holds something other than edgerad's features; name a new file")
            start = file.seek(max(file.seek(0, os.SEEK_END) - _LONGEST_LINE_BYTES, 0))
            size = start + file.read().removesuffix(END.encode()).rindex(b"\n") + 1
            file.truncate(size)
            file.write((_lines(features, size > len(START)) + END).encode())


def _lines(features: list[str], follow_others: bool) -> str:
    return "".join(f"{',' * (follow_others or n > 0)}{feature}\n" for n, feature in enumerate(features))
