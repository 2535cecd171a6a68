"""What the task `sea` adds to status records."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, ClassVar

from edgerad.core import Counting


class PulseCounting(Counting):
    gauges: ClassVar = {
        "cells": "Range cells in the stream",
        "alarm_rate": "Detections for each scored window of a cell, over the last minute",
    }
    counters: ClassVar = {
        "pulses": "Pulses taken in",
        "lost_samples": "Samples that never arrived",
        "shed_pulses": "Pulses dropped because detection fell behind",
        "windows": "Windows of a cell that got a score",
        "unscored": "Windows of a cell that got no score",
        "detections": "Windows of a cell that were detections",
    }
    totals, lost = ("pulses", "detections"), "lost_samples"

    def kept(self, counts: Counter[str], gauges: Mapping[str, Any]) -> int:
        return counts["pulses"] * (gauges["cells"] or 0)

    def rates(self, minute: Counter[str]) -> dict[str, float | None]:
        return {
            "alarm_rate": round(minute["detections"] / minute["windows"], 7) if minute["windows"] else None
        }
