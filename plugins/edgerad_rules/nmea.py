"""AIS as NMEA sentences, logged or live. pyais decodes them."""

import math
import re
from datetime import UTC, datetime
from functools import reduce
from operator import xor

from edgerad import needs_extra
from edgerad_rules.vessels import Report

VESSEL_MESSAGES = {1, 2, 3, 5, 18, 19, 24, 27}  # the others are from shore, buoys and aircraft, or are text
LONG_RANGE = 27  # its unknown speed is 63
_SENTENCE_START = re.compile(rb"![A-Z]{2}VD[MO],")
SENTENCE = re.compile(_SENTENCE_START.pattern + rb"[^*]*\*[0-9A-Fa-f]{2}")
_TAG_TIME = re.compile(rb"\\(?:[^\\]*,)?c:(\d{10})(\d{3})?\b")  # in seconds, or in milliseconds
_PGHP_TIME = re.compile(rb"\$PGHP,1,(\d{4}),(\d\d?),(\d\d?),(\d\d?),(\d\d?),(\d\d?),")


def stated_time_s(line: bytes) -> float | None:
    """The POSIX time in a line's tag block, or of a $PGHP line. It holds for the lines that follow."""
    if found := _TAG_TIME.search(line):
        return int(found[1]) + int(found[2] or 0) / 1000
    try:
        found = _PGHP_TIME.search(line)
        return datetime(*map(int, found.groups()), tzinfo=UTC).timestamp() if found else None  # type: ignore[arg-type, misc]
    except ValueError:
        return None


class NmeaDecoder:
    """Takes a stream's lines in order, since a message may span several."""

    def __init__(self) -> None:
        with needs_extra("ais", "Decoding NMEA sentences of AIS"):
            from pyais.queue import NMEAQueue
        self._messages = NMEAQueue()
        self.damaged = 0  # how many sentences were cut short, failed their checksum, or could not be decoded

    def add(self, line: bytes, utc_s: float) -> Report | None:
        """The vessel's report that this line completes. Damaged and other lines give None."""
        if not (sentence := SENTENCE.search(line)):
            self.damaged += bool(_SENTENCE_START.search(line))
            return None
        if reduce(xor, sentence[0][1:-3]) != int(sentence[0][-2:], 16):
            self.damaged += 1
            return None
        try:
            self._messages.put_line(sentence[0])
            message = None if self._messages.empty() else self._messages.get()
            if message is None or message.ais_id not in VESSEL_MESSAGES:
                return None
            decoded = message.decode()
            values = [getattr(decoded, name, None) for name in ("lon", "lat", "speed", "course")]
            longitude, latitude, speed, course = (math.nan if v is None else float(v) for v in values)
            speed = math.nan if message.ais_id == LONG_RANGE and speed == 63 else speed
            name = getattr(decoded, "shipname", None) or None
            return Report(int(decoded.mmsi), utc_s, longitude, latitude, speed, course, name)
        except Exception:  # pyais reports a malformed payload by errors of several types
            self.damaged += 1
            return None
