"""A staring coherent radar over the sea."""

from edgerad_sim.sea.conditions import CONDITIONS
from edgerad_sim.sea.scene import Interference, Land, Rain, Receiver, Scene, Sea, Target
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
    "Target",
    "sea_capture",
]
