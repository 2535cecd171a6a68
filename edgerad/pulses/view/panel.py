"""What the page is told of a stream of pulses: its picture, one cell's spectrum, and the tracks."""

import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from edgerad.core import Records
from edgerad.core.live import Item, Log, Panel
from edgerad.pulses.data.pulses import Pulses
from edgerad.pulses.data.verdicts import WindowVerdicts
from edgerad.pulses.view.picture import Picture

TRACK_EVENTS = 2_000


class PulsePanel(Panel):
    name, folder = "pulses", Path(__file__).with_name("page")

    def __init__(self) -> None:
        self._picture: Picture | None = None
        self._events = Log(TRACK_EVENTS)
        self._pictures_of_tracks: dict[int, str] = {}  # a track may end after the next stream has begun

    def show(self, frame: Pulses, batches: Sequence[WindowVerdicts]) -> None:
        if self._picture and (steady := frame.following(self._picture.last)):
            self._picture.add_block(steady)
        else:
            self._picture = Picture(frame)
        self._picture.add_verdicts(batches)

    def add_records(self, records: Records) -> None:
        if self._picture is not None and records.kind == "track":
            for event in records:
                picture = self._pictures_of_tracks.setdefault(event["track"], self._picture.name)
                self._events.add(event | {"picture": picture, "clock_s": time.monotonic()})
                if event["event"] == "end":
                    del self._pictures_of_tracks[event["track"]]

    def news(self, known: Mapping[str, str]) -> Item:
        """`known` has the `stream` that is shown, the last `row` and `event`, and the chosen `cell`."""
        row, event, cell = (int(known.get(name, -1)) for name in ("row", "event", "cell"))
        if (picture := self._picture) is None:
            return {"stream": "", "clock_s": time.monotonic()}
        cells = picture.last.cell_count
        return {
            "stream": picture.name,
            "clock_s": time.monotonic(),
            "radar": vars(picture.last.radar) | {"cells": cells, "pool": picture.pool},
            "rows": picture.rows.since(row if known.get("stream") == picture.name else 0),
            "events": self._events.since(event),
            "spectrum": picture.echoes.spectrum(cell if 0 <= cell < cells else cells // 2),
        }
