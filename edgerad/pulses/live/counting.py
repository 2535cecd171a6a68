"""What the task `sea` adds to status records."""

from collections import Counter
from typing import Any, ClassVar

from edgerad.core import Counting
from edgerad.pulses.data.pulses import Pulses


class PulseCounting(Counting):
    gauges: ClassVar = {
        "cells": "Range cells in the stream",
        "open_alarms": "Alarms that are raised and not yet cleared",
        "alarm_rate": "Detections for each scored window of a cell, over the last minute",
    }
    counters: ClassVar = {
        "pulses": "Pulses taken in",
        "arrived_samples": "Samples that the link delivered",
        "lost_samples": "Samples that never arrived",
        "shed_pulses": "Pulses dropped because detection fell behind",
        "windows": "Windows of a cell that got a score",
        "unscored": "Windows of a cell that got no score",
        "detections": "Windows of a cell that were detections",
        "alarms": "Alarms raised",
    }
    totals, lost, arrived = ("pulses", "detections"), "lost_samples", "arrived_samples"

    def amount(self, frame: Any) -> int:
        if not isinstance(frame, Pulses):
            return 0
        return len(frame.iq) * frame.cell_count - (0 if frame.lost is None else int(frame.lost.sum()))

    def rates(self, minute: Counter[str]) -> dict[str, float | None]:
        rate = round(minute["detections"] / minute["windows"], 7) if minute["windows"] else None
        return {"alarm_rate": rate}
