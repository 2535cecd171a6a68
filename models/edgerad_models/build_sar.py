"""Trains the bundled SAR model, on simulated chips alone."""

from pathlib import Path

import edgerad
from edgerad_sim.sar import Sensor, sar_chips

CHIPS_PER_CLASS = {15: 60, 17: 60, 30: 30, 45: 30}  # by depression in degrees
SMALL = {"classifier.channels": 8, "classifier.components": 64, "classifier.centres": 1536}


def build(path: Path) -> None:
    looks = [
        look
        for depression_deg, count in CHIPS_PER_CLASS.items()
        for look in sar_chips(count, depression_deg, Sensor(depression_deg=depression_deg))
    ]
    settings = SMALL | {"decision.unknown_share": 0.01}
    edgerad.train("sar", [(look.chip, look.label) for look in looks], path, settings=settings)
