"""The source `udp`."""

from dataclasses import dataclass

from edgerad.core import DEFAULT_PORT
from edgerad.pulses.vita.assembly import Assembler
from edgerad.pulses.vita.samples import VitaSamples
from edgerad.shared.udp import UdpSource


@dataclass(kw_only=True)
class VitaSource(UdpSource):
    """VITA 49.2 packets of pulses or SAR chips, in edgerad's profile; with --radar, of raw samples."""

    name, default_port = "udp", DEFAULT_PORT

    def new_assembler(self) -> Assembler | VitaSamples:
        return Assembler() if self.radar is None else VitaSamples(self.radar)
