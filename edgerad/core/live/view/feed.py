"""The last minute of the stream, kept small for browsers to ask for.

The detection thread does the same work whether there is no browser, a slow one or many.
"""

import base64
import secrets
import time
from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from edgerad.core.data.arrays import Array
from edgerad.core.data.records import Records
from edgerad.images.data.chips import Chip
from edgerad.images.data.targets import Targets
from edgerad.images.view.scene import ShownScene
from edgerad.pulses.data.pulses import Pulses
from edgerad.pulses.data.verdicts import WindowVerdicts
from edgerad.pulses.data.windows import Fault, WindowGrid
from edgerad.pulses.view.echoes import Echoes

COLUMNS = 512  # more cells than this are pooled
ROW_S, ROWS = 0.1, 600
CHIPS, CHIP_SIDE = 12, 256
TRACK_EVENTS = 2_000
LAND, FAULTY, DETECTED = 1, 2, 3  # a column's mark; of several, the highest shows

Item = dict[str, Any]


class Log:
    """The latest items of one kind, numbered so that a browser can ask for what it lacks."""

    def __init__(self, length: int) -> None:
        self._items: deque[Item] = deque(maxlen=length)
        self.count = 0

    def add(self, item: Item) -> None:
        self.count += 1
        self._items.append(item | {"id": self.count})

    def since(self, number: int) -> list[Item]:
        return [item for item in self._items.copy() if item["id"] > number]


class Picture:
    """The range-time picture of one stream."""

    def __init__(self, block: Pulses) -> None:
        self.name = secrets.token_hex(4)
        self.echoes, self.rows = Echoes(), Log(ROWS)
        self.add_block(block)
        self.pool = -(-block.cell_count // COLUMNS)
        self._edges = np.arange(0, block.cell_count, self.pool)
        self._marks = np.zeros(block.cell_count, np.uint8)
        self._row_start: int | None = None

    def add_block(self, block: Pulses) -> None:
        self.last = block
        self.echoes.add(block)

    def add_verdicts(self, batches: Sequence[WindowVerdicts]) -> None:
        for verdicts in batches:
            with np.errstate(all="ignore"):
                self._add_windows(verdicts.grid, verdicts.columns)

    def _add_windows(self, grid: WindowGrid, columns: Mapping[str, Array]) -> None:
        faulty = ~grid.valid & ~np.isin(grid.faults, (Fault.NO_REFERENCE, Fault.MASKED))
        marks = np.maximum(faulty * np.uint8(FAULTY), columns["detected"] * np.uint8(DETECTED))
        for name in columns.keys() & {"land", "mapped"}:
            np.maximum(marks, columns[name] * np.uint8(LAND), out=marks)
        for pulse, row in zip(grid.first_pulses.tolist(), marks, strict=True):
            np.maximum(self._marks, row, out=self._marks)
            if self._row_start is None or pulse - self._row_start > grid.radar.pulses_per_s:
                self._row_start = pulse
            if pulse + grid.hop - self._row_start >= ROW_S * grid.radar.pulses_per_s:
                self._add_row(self._row_start, pulse + grid.hop, self.echoes.power_db(pulse + grid.length))

    def _add_row(self, first_pulse: int, stop_pulse: int, power_db: Array | None) -> None:
        per_s = self.last.radar.pulses_per_s
        row: Item = {"from_s": first_pulse / per_s, "to_s": stop_pulse / per_s}
        row["marks"] = _text(np.maximum.reduceat(self._marks, self._edges))
        if power_db is not None:  # in tenths of a decibel
            row["power"] = _text((10 * np.maximum.reduceat(power_db, self._edges)).astype("<i2"))
        self.rows.add(row)
        self._marks[:], self._row_start = 0, None


class Feed:
    def __init__(self) -> None:
        self.pixels: dict[int, Array] = {}  # of the latest chips, by their ids
        self.scene: ShownScene | None = None
        self._name = secrets.token_hex(4)
        self._chips = Log(CHIPS)
        self._picture: Picture | None = None
        self._events = Log(TRACK_EVENTS)
        self._pictures_of_tracks: dict[int, str] = {}  # a track may end after the next stream has begun

    def show(self, frame: Any, batches: Sequence[Any]) -> None:
        if isinstance(frame, Pulses):
            self.add_pulses(frame, batches)
        elif isinstance(batches[0], Targets):
            self.add_scene(batches[0])
        else:
            self.add_chip(frame, *batches[0].records(""))

    def add_chip(self, chip: Chip, record: Item) -> None:
        step, number = -(-max(chip.pixels.shape) // CHIP_SIDE), self._chips.count + 1
        self.pixels[number] = chip.pixels[::step, ::step].copy()
        self.pixels.pop(number - 2 * CHIPS, None)
        self._chips.add({name: record[name] for name in ("label", "best", "confidence")})

    def add_scene(self, targets: Targets) -> None:
        self.scene = ShownScene.of(targets)

    def add_pulses(self, block: Pulses, batches: Sequence[WindowVerdicts]) -> None:
        if self._picture and (steady := block.following(self._picture.last)):
            self._picture.add_block(steady)
        else:
            self._picture = Picture(block)
        self._picture.add_verdicts(batches)

    def add_tracks(self, events: Records) -> None:
        if self._picture is not None:
            for event in events:
                picture = self._pictures_of_tracks.setdefault(event["track"], self._picture.name)
                self._events.add(event | {"picture": picture, "clock_s": time.monotonic()})
                if event["event"] == "end":
                    del self._pictures_of_tracks[event["track"]]

    def news(self, stream: str, row: int, event: int, chip: int, cell: int) -> Item:
        """What a browser lacks, given the stream that it shows and the last ids that it has."""
        picture = self._picture
        name = f"{self._name}-{picture.name if picture else ''}"
        if stream != name:
            row = 0
        if not stream.startswith(self._name):  # it shows an earlier runtime
            event = chip = 0
        news: Item = {"stream": name, "clock_s": time.monotonic(), "chips": self._chips.since(chip)}
        news["scene"] = self.scene.id if self.scene else ""
        if picture is not None:
            cells = picture.last.cell_count
            news |= {
                "radar": vars(picture.last.radar) | {"cells": cells, "pool": picture.pool},
                "rows": picture.rows.since(row),
                "events": self._events.since(event),
                "spectrum": picture.echoes.spectrum(cell if 0 <= cell < cells else cells // 2),
            }
        return news


def _text(values: Array) -> str:
    return base64.b64encode(values.tobytes()).decode()
