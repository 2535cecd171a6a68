"""What the sinks for chart plotters and traffic displays share."""

import time
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

from edgerad.core import InputError, Records, Sink, option, parse_address
from edgerad.pulses.sinks.senders import TcpSender, UdpSender

NAUTICAL_MILE_M = 1852.0
DAY_S = 86_400
Record = Mapping[str, Any]


@dataclass(kw_only=True)
class PlotterSink(Sink):
    """Sends a message for each track event or status record."""

    default_port: ClassVar[int]

    address: str = option("", "udp://HOST:PORT to send there, or tcp://HOST:PORT to listen; default loopback")
    sender: UdpSender | TcpSender | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._address = parse_address(self.address, {"udp": self.default_port, "tcp": self.default_port})

    def open(self) -> None:
        kind = UdpSender if self._address.scheme == "udp" else TcpSender
        self.sender = self.sender or kind(self._address)

    def carries(self, kind: str) -> bool:
        return kind in ("track", "status")

    def write(self, records: Records) -> None:
        if self.carries(records.kind):
            self.open()
            assert self.sender is not None
            encode = getattr(self, f"{records.kind}_message")
            self.sender.send([message for record in records if (message := encode(record))])

    def close(self) -> None:
        if self.sender is not None:
            self.sender.close()
            self.sender = None

    @abstractmethod
    def track_message(self, event: Record) -> bytes:
        """Empty to send nothing."""

    def status_message(self, status: Record) -> bytes:
        return b""


def ticks_since_midnight(record: Record, ticks_a_second: int) -> int:
    """The record's UTC time of day or, where the radar gave no time, this machine's."""
    utc_s = time.time() if record["utc_s"] is None else record["utc_s"]
    return round(utc_s * ticks_a_second) % (DAY_S * ticks_a_second)


def place_of(event: Record) -> tuple[float, float]:
    """The range and the bearing. Without either, a plotter would show the target in the wrong place."""
    if event["range_m"] is None:
        raise InputError("a plotter needs a range, but the radar gives no range step; have it send one")
    if event["bearing_deg"] is None:
        raise InputError("a plotter needs a bearing, but the radar gives none; set tracker.bearing_deg")
    return event["range_m"], event["bearing_deg"]


def course_deg(event: Record) -> float | None:
    """A staring radar sees only motion along its beam: away on the bearing, or closing on its reciprocal."""
    if event["bearing_deg"] is None or event["range_rate_m_s"] is None:
        return None
    return (event["bearing_deg"] + (180 if event["range_rate_m_s"] < 0 else 0)) % 360
