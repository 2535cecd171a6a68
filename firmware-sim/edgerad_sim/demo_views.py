"""What the demo simulates, and how it prints a model's records beside the truth."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from edgerad import Records
from edgerad_sim.sar import STRANGERS, VEHICLES, Sensor, sar_looks
from edgerad_sim.sea import Land
from edgerad_sim.sea.conditions import named_scene

_ROW_S = 0.5  # the time that one printed row covers
_CLEAR_CELLS = 3  # a detection this far from every target is a false alarm


class SeaView:
    """A waterfall of range against time, the truth on the left and detections on the right."""

    _cells, _condition = 36, "land"
    _zone_cells = 9, 14  # the first and the last

    def __init__(self, seconds: int) -> None:
        self.seconds = seconds
        kinds = {
            "o": [f"4,-5,0,{start_s},{start_s + 8}" for start_s in range(3, seconds + 3, 20)],
            "<": [f"16,-5,-6,{start_s}" for start_s in range(2, seconds + 2, 60)],
            "=": [f"22,25,2,{start_s},{start_s + 30},45" for start_s in range(1, seconds + 1, 60)],
        }
        targets = [target for each in kinds.values() for target in each]
        self._marks = np.array([mark for mark, each in kinds.items() for _ in each])
        self.flags = ["--condition", self._condition, "--cells", self._cells, "--seconds", self.seconds]
        self.flags += [f"--target={target}" for target in targets]
        self.scene = named_scene(self._condition, targets, cells=self._cells)
        self._zone_m = self.scene.range_m(self._zone_cells).tolist()
        self.rules = [{"name": "zone", "label": "gate", "range_m": self._zone_m, "closing_m_s": 2}]
        self._row = self._alarms = 0
        self._in_row: list[tuple[Any, ...]] = []  # each window's detected, scored and land cells
        self._events: list[str] = []
        self._target_windows = np.zeros((2, len(targets)), int)  # detected, present
        self._clutter_windows = np.zeros(2, int)  # detected, scored

    def heading(self) -> str:
        near_m, far_m = self.scene.range_m([0, self._cells - 1])
        first, last = self._zone_cells
        return (
            f"A simulated sea from {near_m:.0f} m (left) to {far_m:.0f} m, for {self.seconds} s.\n"
            "Targets: o floats and < approaches at 6 m/s, each 5 dB below the clutter.\n"
            "A ship, ===, is 45 m long and 25 dB above it. The shore, ^, is not masked.\n"
            "Detections: # in most windows of the row, + in some, ^ taken for land, . no score yet.\n"
            "The zone [gate] raises an alarm on what approaches within it.\n\n"
            f"time   {'truth':{self._cells}}   {'detected':{first}}[{'gate':^{last - first - 1}}]"
        )

    def lines(self, records: Records) -> Iterator[str]:
        if records.kind == "track":
            self._events += [
                f"track {r['track']} at {r['range_m']:.0f} m" for r in records if r["event"] == "new"
            ]
        for alarm in records if records.kind == "alarm" else ():
            self._alarms += (is_raised := alarm["event"] == "raised")
            self._events.append(
                f"{'ALARM' if is_raised else 'cleared'} {alarm['zone']}: track {alarm['track']}"
            )
        if records.kind != "window":
            return
        for pulse, same in itertools.groupby(records, lambda record: record["pulse"]):
            detected, scored, land = np.array(
                [(r["detected"], r["score"] is not None, r.get("land", False)) for r in same]
            ).T
            if (row := int(pulse / self.scene.prf_hz / _ROW_S)) != self._row and self._in_row:
                yield self._drawn_row()
            self._row = row
            self._in_row.append((detected, scored, land))
            truth = self.scene.truth([pulse])[0]
            present = truth >= 0
            self._target_windows += [detected[truth] & present, present]
            clear = (abs(np.arange(self._cells) - truth[present, None]) >= _CLEAR_CELLS).all(0) & scored
            self._clutter_windows += [detected[clear].sum(), clear.sum()]

    def summary(self) -> str:
        lines = [self._drawn_row(), ""] if self._in_row else [""]
        for name, mark in ("Floating target", "o"), ("Approaching target", "<"), ("Ship", "="):
            found, present = self._target_windows[:, self._marks == mark].sum(1)
            lines.append(f"{name}: detected in {_share(found, present)} windows.")
        lines.append(f"False detections away from them: {_share(*self._clutter_windows)} windows.")
        return "\n".join([*lines, f"Alarms in the zone: {self._alarms}."])

    def _drawn_row(self) -> str:
        detected, scored, land = np.mean(self._in_row, axis=0)
        answers = np.select(
            [detected >= 0.5, detected > 0, scored == 0, land > 0.5], ["#", "+", ".", "^"], " "
        )
        truth, shore = np.full(self._cells, " "), Land()
        truth[self.scene.share_of_swath(shore.start, shore.end)] = "^"
        middle = round((self._row + 0.5) * _ROW_S * self.scene.prf_hz)
        for cell, mark, target in zip(
            self.scene.truth([middle])[0], self._marks, self.scene.targets, strict=True
        ):
            if cell >= 0:
                truth[cell + self.scene.parts(target).astype(int)] = mark
        events, self._events, self._in_row = ", ".join(self._events), [], []
        return f"{self._row * _ROW_S:4.1f}  |{''.join(truth)}| |{''.join(answers)}| {events}".rstrip()


class SarView:
    """A line for each chip. They are matched with their truth by their order."""

    _chips_per_s, _sensor = 3, Sensor(depression_deg=15)

    def __init__(self, seconds: int, seed: int) -> None:
        self.rules: list[dict[str, Any]] = []
        labels = [*VEHICLES, *STRANGERS]
        self.flags = ["--strangers", "--per-class", math.ceil(seconds * self._chips_per_s / len(labels))]
        self.flags += ["--depression", self._sensor.depression_deg, "--rate", self._chips_per_s]
        self._looks = sar_looks(seed, self._sensor, labels)
        self._counts: Counter[tuple[bool, bool]] = Counter()  # by (a vehicle, answered rightly)

    def heading(self) -> str:
        return (
            f"Simulated SAR chips of {len(VEHICLES)} vehicles at {self._sensor.depression_deg:g} degrees.\n"
            f"The right answer for {' and '.join(STRANGERS)} is unknown.\n\n"
            f"{'truth':19} {'aspect':>6}   {'answer':19} confidence"
        )

    def lines(self, records: Records) -> Iterator[str]:
        for record in records if records.kind == "chip" else ():
            look = next(self._looks)
            vehicle = look.label in VEHICLES
            right = record["label"] == (look.label if vehicle else None)
            self._counts[vehicle, right] += 1
            answer = (
                f"{record['label']!s:19} {record['confidence']:10.2f}"
                if record["label"]
                else f"{'unknown':30}"
            )
            yield f"{look.label:19} {look.aspect_deg:6.0f}   {answer}{'' if right else '   wrong'}".rstrip()

    def summary(self) -> str:
        vehicles, others = (
            _share(self._counts[kind, True], self._counts[kind, True] + self._counts[kind, False])
            for kind in (True, False)
        )
        return f"\nVehicles recognised: {vehicles} chips.\nOthers called unknown: {others} chips."


def _share(count: int, total: int) -> str:
    return f"{count} of {total} ({count / total:.1%})" if total else "0 of 0"
