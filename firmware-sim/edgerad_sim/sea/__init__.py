"""A staring coherent radar over the sea."""

from edgerad_sim.sea.conditions import CONDITIONS
from edgerad_sim.sea.drawn import random_scene
from edgerad_sim.sea.scene import Interference, Land, Rain, Receiver, Scene, Sea, Spur, Target, Tremor
from edgerad_sim.sea.simulator import SeaSimulator, sea_capture

__all__ = [
    "CONDITIONS",
    "Interference",
    "Land",
    "Rain",
    "Receiver",
    "Scene",
    "Sea",
    "SeaSimulator",
    "Spur",
    "Target",
    "Tremor",
    "random_scene",
    "sea_capture",
]
