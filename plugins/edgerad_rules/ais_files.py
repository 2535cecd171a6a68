"""Reads the reports of one span of time from AIS files of any size: CSV tables and NMEA logs."""

import gzip
import io
import itertools
import logging
import math
import re
import zipfile
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from pathlib import Path
from typing import IO, Any

from edgerad import InputError, posix_time, reading
from edgerad_rules.nmea import SENTENCE, NmeaDecoder, stated_time_s
from edgerad_rules.tables import MOST_TITLE_LINES, PLACE_COLUMNS, Header, header_of, number
from edgerad_rules.vessels import Report

log = logging.getLogger("edgerad")

COLUMNS = PLACE_COLUMNS | {
    "mmsi": ("mmsi",),
    "time": ("timestamp", "basedatetime"),
    "speed": ("sog",),
    "course": ("cog",),
    "name": ("name", "vesselname"),
    "sender": ("typeofmobile",),
}
NEEDED = ("mmsi", "time", "latitude", "longitude")
# The Danish files of some years have no header.
DANISH_HEADER = "Timestamp;Type of mobile;MMSI;Latitude;Longitude;Status;ROT;SOG;COG;Heading;IMO;Call;Name"
DANISH_ROW = re.compile(r"\d\d/\d\d/\d{4} [\d:]{8};(Class [AB]|Base Station|AtoN);")
LONGEST_LINE, BLOCK_LINES = 2**14, 256
MOST_PASSED_TIMES = 2**17  # how many are remembered, which is more than a day has seconds
BAD_SHARE = 0.01  # a file with more rows than this that cannot be read is refused


class AisFiles:
    """Iterating gives the reports from `from_s` to `to_s`. `span_s` is then that of all that they hold."""

    def __init__(
        self, paths: list[Path], from_s: float, to_s: float, meanwhile: Callable[[], None] = lambda: None
    ) -> None:
        self._paths, self._from_s, self._to_s, self._meanwhile = paths, from_s, to_s, meanwhile
        self.span_s = math.inf, -math.inf

    def __iter__(self) -> Iterator[Report]:
        for path in self._paths:
            with reading(path):
                if path.is_fifo() or path.is_char_device():
                    raise InputError("it is a pipe, and AIS is read more than once; save it as a file")
                for file in _unpacked(path):
                    with io.TextIOWrapper(file, "utf-8-sig", "replace") as text:
                        yield from self._reports(path, itertools.chain.from_iterable(self._blocks(text)))

    def _blocks(self, text: IO[str]) -> Iterator[list[str]]:
        lines = iter(partial(text.readline, LONGEST_LINE), "")
        while block := [*itertools.islice(lines, BLOCK_LINES)]:
            self._meanwhile()
            yield block

    def _reports(self, path: Path, lines: Iterator[str]) -> Iterator[Report]:
        start = [*itertools.islice(lines, MOST_TITLE_LINES)]
        for count, line in enumerate(start, 1):
            is_bare = DANISH_ROW.match(line)
            if header := header_of(DANISH_HEADER + ";" * 13 if is_bare else line, COLUMNS, NEEDED):
                count -= bool(is_bare)
                return self._rows(path, header, enumerate(itertools.chain(start[count:], lines), count + 1))
            if SENTENCE.search(line.encode()):
                return self._sentences(path, itertools.chain(start, lines))
        raise InputError(
            "it holds no AIS; give an NMEA log, or a UTF-8 CSV file with the columns MMSI, BaseDateTime, "
            "LAT and LON (or Timestamp, Latitude and Longitude), plain or as .zip or .gz"
        )

    def _rows(self, path: Path, header: Header, lines: Iterator[tuple[int, str]]) -> Iterator[Report]:
        delimiter, column, passed = header.delimiter, header.columns["time"], set[str]()
        is_day_first, count, bad, first_bad = header.names[column] == "timestamp", 0, 0, ""
        for count, line in lines:
            start = line.split(delimiter, column + 1)
            if len(start) > column and start[column] in passed:  # most of a file goes no further
                continue
            try:
                if (cells := header.cells(line)) is None:
                    continue
                if self._wants(utc_s := _time_s(cells["time"], is_day_first)):
                    if cells.get("sender", "class").lower().startswith("class"):  # and not a buoy or a mast
                        yield _report(cells, utc_s)
                elif cells["time"] in start[column]:
                    if len(passed) == MOST_PASSED_TIMES:
                        passed.clear()
                    passed.add(start[column])
            except ValueError as error:
                bad, first_bad = bad + 1, first_bad or f"line {count} cannot be read ({str(error)[:160]})"
                if bad > 100 + BAD_SHARE * count:
                    break
        _check_bad_lines(path, first_bad, bad, count)

    def _sentences(self, path: Path, lines: Iterator[str]) -> Iterator[Report]:
        decoder, utc_s, is_wanted, count, first_bad = NmeaDecoder(), math.nan, False, 0, ""
        for count, line in enumerate(map(str.encode, lines), 1):
            if (stated_s := stated_time_s(line)) is not None and stated_s != utc_s:
                utc_s, is_wanted = stated_s, self._wants(stated_s)
            if not is_wanted or not (line.endswith(b"\n") or SENTENCE.search(line)):  # a log may be growing
                continue
            if report := decoder.add(line, utc_s):
                yield report
            elif decoder.damaged:
                first_bad = first_bad or f"line {count} cannot be read (its sentence is damaged)"
        if math.isnan(utc_s):
            raise InputError("its sentences have no times; log them with tag blocks (\\c:) or $PGHP lines")
        _check_bad_lines(path, first_bad, decoder.damaged, count)

    def _wants(self, utc_s: float) -> bool:
        self.span_s = min(self.span_s[0], utc_s), max(self.span_s[1], utc_s)
        return self._from_s <= utc_s <= self._to_s


def _check_bad_lines(path: Path, first_bad: str, bad: int, count: int) -> None:
    """A report that is lost can make its ship dark."""
    if bad > BAD_SHARE * count:
        raise InputError(f"{first_bad}; give the file as it was published, or correct such lines")
    if bad:
        log.warning("%s: %s; %d such lines were passed over", path, first_bad, bad)


def _unpacked(path: Path) -> Iterator[IO[bytes] | Any]:
    if path.suffix.lower() != ".zip":
        yield gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")  # noqa: SIM115
        return
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not re.search(r"/$|^__MACOSX/", name)]
        yield from map(archive.open, [name for name in names if name.lower().endswith(".csv")] or names)


def _report(cells: dict[str, str], utc_s: float) -> Report:
    numbers = [number(cells.get(key, "")) for key in ("longitude", "latitude", "speed", "course")]
    if abs(numbers[0]) > 181 or abs(numbers[1]) > 91:
        raise ValueError(f"{cells['latitude']}, {cells['longitude']} is no latitude and longitude")
    mmsi = int(cells["mmsi"].removesuffix(".0"))
    return Report(mmsi, utc_s, *numbers, name=cells.get("name") or None)  # type: ignore[arg-type, misc]


@lru_cache(2**12)
def _time_s(text: str, is_day_first: bool) -> float:
    """Only the Danish layout settles whether the day or the month comes first."""
    found = re.fullmatch(r"(\d{4}|\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d?)[T ]+(\d\d?)(:\d\d:\d\d.*)", text)
    date = found and (found.group(3, 2, 1) if is_day_first and len(found[3]) == 4 else found.group(1, 2, 3))
    if not (found and date and len(date[0]) == 4):
        raise ValueError(f"the time {text!r} is not written to the second, as 2022-06-12T17:33:29")
    rest = found[5].removesuffix(" UTC")
    return posix_time(f"{date[0]}-{date[1]:0>2}-{date[2]:0>2}T{found[4]:0>2}{rest}")
