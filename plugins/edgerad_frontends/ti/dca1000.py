"""The source `dca1000`. It only listens: TI's own tools set the card up and start it."""

from dataclasses import dataclass

import numpy as np

from edgerad import Array, SampleStream
from edgerad.live import SampleAssembler, SamplePackets, UdpSource

DATA_PORT = 4098
_HEADER_BYTES = 10  # a little-endian u32 that numbers packets from 1, and a u48 that counts the bytes before
_MOST_BYTES = 1466


class Dca1000Packets(SampleAssembler):
    def parse(self, data: Array, sizes: Array, now_s: float) -> list[SamplePackets]:
        numbers = data[:, :4].copy().view("<u4")[:, 0].astype(np.int64)
        offsets = (data[:, 2:_HEADER_BYTES].copy().view("<u8")[:, 0] >> 16).astype(np.int64)
        sizes = sizes - _HEADER_BYTES
        sound = (sizes > 0) & (sizes <= _MOST_BYTES) & ((sizes | offsets) % 2 == 0)
        # Each packet before this one held some bytes, and no more than fit. The number wraps after days.
        sound &= (offsets <= (numbers - 1) * _MOST_BYTES) | (offsets >= 2**32 * 1024)
        self.counts["malformed"] += len(sizes) - int(np.count_nonzero(sound))
        if not sound.any():
            return []
        payloads = data[:, _HEADER_BYTES : _HEADER_BYTES + sizes[sound].max()]
        stream = SampleStream(self.radar.datatype or "ci16_le")
        packets = SamplePackets(None, stream, offsets, sizes, payloads)
        return [packets if sound.all() else packets.only(sound)]


@dataclass(kw_only=True)
class Dca1000(UdpSource):
    """Raw samples in the UDP packets of TI's DCA1000 capture card."""

    name, default_port = "dca1000", DATA_PORT
    needs_radar = True

    def new_assembler(self) -> Dca1000Packets:
        assert self.radar is not None
        return Dca1000Packets(self.radar)
