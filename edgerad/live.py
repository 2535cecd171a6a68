"""The live stream: its packets, and the runtime that receives them. These names are public."""

from edgerad.core import DEFAULT_PORT, DEFAULT_SOURCE
from edgerad.core.live import HotSwap, RunSettings, Runtime, Writer, stop_signals
from edgerad.images.chips.wire import chip_packets
from edgerad.pulses.raw.packets import SampleAssembler, SamplePackets
from edgerad.pulses.vita.assembly import Assembler
from edgerad.pulses.vita.profile import PulsePacker
from edgerad.shared.udp import UdpSource, udp_address

__all__ = [
    "DEFAULT_PORT",
    "DEFAULT_SOURCE",
    "Assembler",
    "HotSwap",
    "PulsePacker",
    "RunSettings",
    "Runtime",
    "SampleAssembler",
    "SamplePackets",
    "UdpSource",
    "Writer",
    "chip_packets",
    "stop_signals",
    "udp_address",
]
