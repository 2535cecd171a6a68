"""The live stream: its packets, and the runtime that receives them. These names are public."""

from edgerad.live.hot_swap import HotSwap
from edgerad.live.recording.recorder import Writer
from edgerad.live.runtime import Runtime
from edgerad.live.service import stop_signals
from edgerad.live.settings import RunSettings
from edgerad.sources.raw.packets import SampleAssembler, SamplePackets
from edgerad.sources.udp import UdpSource
from edgerad.sources.vita.assembly import Assembler
from edgerad.sources.vita.profile import DEFAULT_PORT, PulsePacker, chip_packets
from edgerad.sources.vita.source import DEFAULT_SOURCE, udp_address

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
