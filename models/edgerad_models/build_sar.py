"""Trains the bundled `sar-demo`, on simulated chips alone."""

from pathlib import Path

import edgerad
from edgerad_sim.sar import Sensor, sar_chips

CHIPS_PER_CLASS = {15: 60, 17: 60, 30: 30, 45: 30}  # by depression in degrees
SETTINGS = {"classifier.effort": 0.5, "classifier.passes": 10, "classifier.centres": 3072}


def build(path: Path) -> None:
    looks = [
        look
        for depression_deg, count in CHIPS_PER_CLASS.items()
        for look in sar_chips(count, depression_deg, Sensor(depression_deg=depression_deg))
    ]
    edgerad.train("sar", [(look.chip, look.label) for look in looks], path, settings=SETTINGS)
