"""A spotlight SAR that images one vehicle at a time."""

from edgerad_sim.sar.imaging import Look, Sensor, image, sar_chips, sar_looks
from edgerad_sim.sar.vehicles import STRANGERS, VEHICLES

__all__ = ["STRANGERS", "VEHICLES", "Look", "Sensor", "image", "sar_chips", "sar_looks"]
