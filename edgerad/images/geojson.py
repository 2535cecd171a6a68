"""Records as points and outlines on a map."""

import json
import mmap
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from io import FileIO
from pathlib import Path
from typing import Any

from edgerad.core import FileSink, InputError, Records, log, naming

START, END = b'{"type": "FeatureCollection", "features": [\n', b"]}\n"


@dataclass(kw_only=True)
class GeoJsonSink(FileSink):
    """One GeoJSON collection with a feature for each record. A file is whole after every write."""

    name = "geojson"

    _printed: bool = field(default=False, init=False)
    _warned: bool = field(default=False, init=False)

    def open(self) -> None:
        if self.path == "-":
            sys.stdout.write(START.decode())
        else:
            with naming(self.path):
                self._add_to_file([])

    def carries(self, kind: str) -> bool:
        return kind != "status"

    def write(self, records: Records) -> None:
        self._write([records])

    def write_whole(self, batches: Sequence[Records]) -> None:
        self._write(batches, may_be_there=True)

    def close(self) -> None:
        if self.path == "-":
            print(END.decode(), end="", flush=True)

    def _write(self, batches: Sequence[Records], may_be_there: bool = False) -> None:
        carried = (record for records in batches if self.carries(records.kind) for record in records)
        features = [json.dumps(self._feature(record)) for record in carried]
        if features and self.path != "-":
            self._add_to_file(features, may_be_there)
        elif features:
            print("," * self._printed + "\n,".join(features), flush=True)
            self._printed = True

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

    def _add_to_file(self, features: list[str], may_be_there: bool = False) -> None:
        """They go on one line, over the closing line or over a line that a power cut left unfinished."""
        (path := Path(self.path)).open("ab").close()
        with path.open("r+b", buffering=0) as file:
            if (first := file.read(len(START))) != START:
                if not START.startswith(first):
                    raise InputError("it holds something other than edgerad's features; name a new file")
                _end_with(file, 0, START)
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
                size = content.rfind(b"\n" + END.strip()) + 1 or content.rfind(b"\n") + 1
                line = f"{','.join(features)}\n".encode() * bool(features)
                line *= not (may_be_there and content[max(size - len(line), 0) : size] == line)
            try:
                _end_with(file, size, b"," * (bool(line) and size > len(START)) + line)
                if may_be_there:
                    os.fsync(file.fileno())
            except OSError:  # a full disk still has the room that the closing line had
                _end_with(file, size, b"")
                raise


def _end_with(file: FileIO, place: int, text: bytes) -> None:
    file.seek(place)
    left = memoryview(text + END)
    while left:
        left = left[file.write(left) :]
    file.truncate()
