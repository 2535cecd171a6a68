"""The source `udp`."""

from dataclasses import dataclass

from edgerad.sources.udp import UdpSource
from edgerad.sources.vita.assembly import Assembler
from edgerad.sources.vita.profile import DEFAULT_PORT
from edgerad.sources.vita.samples import VitaSamples
from edgerad.support.addresses import LOOPBACK, parse_address

DEFAULT_SOURCE = f"udp://{LOOPBACK}:{DEFAULT_PORT}"


@dataclass(kw_only=True)
class VitaSource(UdpSource):
    """VITA 49.2 packets of pulses or SAR chips, in edgerad's profile; with --radar, of raw samples."""

    name, default_port = "udp", DEFAULT_PORT

    def new_assembler(self) -> Assembler | VitaSamples:
        return Assembler() if self.radar is None else VitaSamples(self.radar)


def udp_address(text: str) -> tuple[str, int]:
    """The host and port of `udp://HOST:PORT`."""
    return parse_address(text, {"udp": DEFAULT_PORT})[1:]
