"""The latest AIS report of each vessel: from a live feed of NMEA sentences, or from a log of one."""

import logging
import math
import socket
import threading
import time
from collections import deque
from contextlib import suppress
from pathlib import Path

from edgerad import listening_socket, parse_address
from edgerad_rules.ais_files import AisFiles
from edgerad_rules.nmea import SENTENCE, NmeaDecoder
from edgerad_rules.vessels import Report

log = logging.getLogger("edgerad")

PORTS = {"udp": 10110, "tcp": 10110}
STALE_S = 400.0  # a vessel that lies still reports every three minutes, and one report may be missed
RECONNECT_S = 2.0
GATHER_S = 0.5  # sentences are read this often, since waking for each costs more than decoding it
_MOST_VESSELS, _LONGEST_LINE = 20_000, 2**10
_READ_S = 3_600.0  # of a log, at a time


class Fleet:
    """Each vessel's latest place, and its name, which comes in a message of its own."""

    def __init__(self) -> None:
        self.reports: dict[int, Report] = {}
        self.names: dict[int, str] = {}

    def add(self, report: Report) -> None:
        for latest, value in (self.reports, report.has_place and report), (self.names, report.name):
            if value:
                latest[report.mmsi] = value  # type: ignore[assignment]
                if len(latest) > _MOST_VESSELS:
                    del latest[next(iter(latest))]

    def at(self, utc_s: float) -> list[Report]:
        """Those that are recent. The others are forgotten."""
        recent = []
        for report in list(self.reports.values()):
            if utc_s - report.utc_s <= STALE_S:
                recent.append(report)
            else:
                self.reports.pop(report.mmsi, None)
        return recent


class LoggedFleet(Fleet):
    """Knows at each moment what a live feed would have told by then."""

    def __init__(self, paths: list[Path]) -> None:
        super().__init__()
        self._paths, self._to_come = paths, deque[Report]()
        self._from_s = self._to_s = math.inf

    def at(self, utc_s: float) -> list[Report]:
        if not self._from_s <= utc_s <= self._to_s:
            self.reports, self._to_s = {}, utc_s + _READ_S
            reports = AisFiles(self._paths, utc_s - STALE_S, self._to_s)
            self._to_come = deque(sorted(reports, key=lambda report: report.utc_s))
            if not self._to_come:
                log.warning("%s: it has no report from the time of the tracks", self._paths[0])
        self._from_s = utc_s
        while self._to_come and self._to_come[0].utc_s <= utc_s:
            self.add(self._to_come.popleft())
        return super().at(utc_s)


class LiveFleet(Fleet):
    """Listens at a UDP address, or connects to a TCP one and keeps trying. Its clock is `time.monotonic`."""

    def __init__(self, address: str, silence_s: float) -> None:
        super().__init__()
        self.address, self._silence_s = parse_address(address, PORTS), silence_s
        self._decoder, self._closed = NmeaDecoder(), threading.Event()
        self._heard_s, self._is_refused = time.monotonic(), False
        udp = None
        if self.address.scheme == "udp":
            udp, self.address = listening_socket(self.address)
        self._thread = threading.Thread(target=self._receive, args=[udp], name="ais", daemon=True)
        self._thread.start()

    @property
    def fault(self) -> str | None:
        if self._is_refused:
            return f"the AIS feed at {self.address} cannot be reached, so no track is named; check it"
        if time.monotonic() - self._heard_s > self._silence_s:
            return f"the AIS feed at {self.address} is silent, so no track is named; check its receiver"
        return None

    def at(self, utc_s: float) -> list[Report]:
        return [] if self.fault else super().at(utc_s)

    def close(self) -> None:
        self._closed.set()
        self._thread.join(0.1)

    def _receive(self, udp: socket.socket | None) -> None:
        if udp is not None:
            return self._read(udp, b"\n")
        while not self._closed.is_set():
            try:
                link = socket.create_connection(self.address[1:], RECONNECT_S)
                self._is_refused = False
                self._read(link, b"", self._silence_s)  # a connection can die without a word
            except OSError:
                self._is_refused = True
            self._closed.wait(RECONNECT_S)

    def _read(self, link: socket.socket, ending: bytes, patience_s: float = math.inf) -> None:
        rest, begun_s = b"", time.monotonic()
        with link:
            link.setblocking(False)
            while (
                not self._closed.wait(GATHER_S)
                and time.monotonic() - max(begun_s, self._heard_s) < patience_s
            ):
                with suppress(BlockingIOError):
                    while not self._closed.is_set():
                        if not (data := link.recv(2**16) + ending):
                            return
                        *lines, rest = (rest[-_LONGEST_LINE:] + data).split(b"\n")
                        self._take(lines)

    def _take(self, lines: list[bytes]) -> None:
        for line in filter(SENTENCE.search, lines):
            self._heard_s = time.monotonic()
            if report := self._decoder.add(line, self._heard_s):
                self.add(report)
