"""What the page is told of a stream of pulses: its picture, one cell's spectrum, tracks and alarms."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from edgerad.core import Records, Rule
from edgerad.core.live import Item, Log, Panel
from edgerad.pulses.data.pulses import Pulses
from edgerad.pulses.data.verdicts import WindowVerdicts
from edgerad.pulses.view.picture import Picture

TRACK_EVENTS = 2_000
ALARMS = 8


class PulsePanel(Panel):
    name, folder = "pulses", Path(__file__).with_name("page")

    def __init__(self) -> None:
        self._picture: Picture | None = None
        self._events = Log(TRACK_EVENTS)
        self._pictures_of_tracks: dict[int, str] = {}  # a track may end after the next stream has begun
        self._zones: list[Item] = []
        self._alarms: dict[str, Item] = {}  # by id. It is replaced whole, since the server's thread reads it

    def begin(self, rules: Sequence[Rule], earlier: Callable[[int], list[Item]]) -> None:
        self._zones = [rule.options() for rule in rules if rule.name == "zone"]
        self._alarms = {alarm["id"]: alarm | {"event": "earlier"} for alarm in earlier(ALARMS)}

    def show(self, frame: Pulses, batches: Sequence[WindowVerdicts]) -> None:
        if self._picture and (steady := frame.following(self._picture.last)):
            self._picture.add_block(steady)
        else:
            self._picture = Picture(frame)
        self._picture.add_verdicts(batches)

    def add_records(self, records: Records) -> None:
        for alarm in records if records.kind == "alarm" else ():
            if alarm["event"] == "raised" or alarm["id"] in self._alarms:
                shown = self._alarms.get(alarm["id"], alarm) | {"event": alarm["event"]}
                self._alarms = dict([*(self._alarms | {alarm["id"]: shown}).items()][-ALARMS:])
        if self._picture is not None and records.kind == "track":
            for event in records:
                picture = self._pictures_of_tracks.setdefault(event["track"], self._picture.name)
                self._events.add(event | {"picture": picture, "clock_s": time.monotonic()})
                if event["event"] == "end":
                    del self._pictures_of_tracks[event["track"]]

    def news(self, known: Mapping[str, str]) -> Item:
        """`known` has the `stream` that is shown, the last `row` and `event`, and the chosen `cell`."""
        row, event, cell = (int(known.get(name, -1)) for name in ("row", "event", "cell"))
        alarms = [
            {key: alarm.get(key) for key in ("id", "event", "message", "utc_s")}
            | {"picture": bool(alarm["picture"])}
            for alarm in self._alarms.values()
        ]
        news = {"stream": "", "clock_s": time.monotonic(), "zones": self._zones, "alarms": alarms}
        if (picture := self._picture) is None:
            return news
        cells = picture.last.cell_count
        return news | {
            "stream": picture.name,
            "radar": vars(picture.last.radar) | {"cells": cells, "pool": picture.pool},
            "rows": picture.rows.since(row if known.get("stream") == picture.name else 0),
            "events": self._events.since(event),
            "spectrum": picture.echoes.spectrum(cell if 0 <= cell < cells else cells // 2),
        }

    def file(self, name: str) -> bytes | None:
        """The picture of one of the alarms that are shown."""
        if path := self._alarms.get(name.removesuffix(".png"), {}).get("picture"):
            with suppress(OSError):
                return Path(path).read_bytes()
        return None
