"""A file of raw samples as a capture, compressed as it is read and checked against its description."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edgerad.core import Array, InputError, log
from edgerad.pulses.data.capture import Capture, Segment
from edgerad.pulses.data.samples import Samples
from edgerad.pulses.raw.bursts import BURSTS, BurstEdges
from edgerad.pulses.raw.cutting import NO_LEAKAGE, Cutter, WatchfulCutter, cutter_for, probe_pulses
from edgerad.pulses.raw.files import RawFile, open_samples
from edgerad.pulses.raw.labels import Timeline, spans_in
from edgerad.pulses.raw.preprocessor import Finding, Preprocessor
from edgerad.pulses.raw.settling import Settler
from edgerad.shared.radar import Radar
from edgerad.shared.read_options import ReadOptions

_PROBES, _LEAST_PROBES = 5, 2  # places that are checked, and how many must show a fault
_READ_BYTES = 2**20
_DROPPED = Finding("drops", "samples were dropped, and range 0 found again; lower the sample rate", False)


class RawCapture(NamedTuple):
    capture: Capture
    preprocessor: Preprocessor
    findings: list[Finding]
    example: Array  # one pulse as it is stored
    timeline: Timeline

    def checked(self) -> Capture:
        """The capture, unless a finding says that its records would be false."""
        for finding in self.findings:
            if finding.fatal and self.preprocessor.checks:
                raise InputError(finding.text)
        for finding in self.findings:
            log.warning("%s: %s", self.capture.name, finding.text)
        return self.capture


class _Stretch(NamedTuple):
    position: int  # of its first byte in the file
    first_pulse: int
    pulse_count: int


def open_raw(path: Path, described: Preprocessor, options: ReadOptions) -> RawCapture:
    file = open_samples(path, described, options)
    preprocessor = _settled(file, described.for_stream(file.stream), Settler(str(path)))
    stretches = _back_to_back(file, preprocessor.pulse_bytes)
    if not stretches:
        raise InputError(
            f"it holds no whole pulse of {preprocessor.samples_per_pulse} samples; "
            "copy it again, or correct the radar's description"
        )
    probes = _probes(file, stretches, preprocessor)
    findings, cutter = _findings(probes, preprocessor), cutter_for(preprocessor, probes[0])
    if preprocessor.range_zero == "leakage" or (
        isinstance(cutter, WatchfulCutter) and any(map(cutter.has_moved, probes[1:]))
    ):
        try:
            stretches = _by_leakage(file, cutter_for(preprocessor, probes[0]))
        except InputError as error:  # which is the cause of whatever the start does not show
            findings = [*preprocessor.findings(probes[0]), Finding("drops", str(error))]
        else:
            if len(stretches) > len(file.pieces):
                findings = [each for each in findings if each.kind != "start"] + [_DROPPED]
    elif not preprocessor.is_continuous:  # a software radio stops anywhere
        findings += _drop_leftover(file, stretches, preprocessor)
    radar = options.radar(path, **asdict(preprocessor.radar(file.stream.start_utc_s)))
    capture = _capture(str(path), radar, file, stretches, preprocessor)
    rows_per_pulse = preprocessor.samples_per_pulse * preprocessor.turns
    row_bytes = preprocessor.pulse_bytes // rows_per_pulse
    timeline = Timeline([Segment(at // row_bytes, *rest) for at, *rest in stretches], rows_per_pulse)
    if file.document:
        capture = replace(capture, spans=spans_in(file.document, capture, timeline))
    example = _pulses(file, stretches[0], 0, 1, preprocessor)[0]
    findings += _short_bursts(capture, preprocessor)
    return RawCapture(capture, preprocessor, findings, example, timeline)


def _settled(file: RawFile, preprocessor: Preprocessor, settler: Settler) -> Preprocessor:
    """The start comes twice, since what it shows first may change a pulse's size."""
    for share in (0, *np.linspace(0, 1, _PROBES)):
        size = preprocessor.pulse_bytes
        whole = file.pieces[0].pulse_count // size
        if count := min(probe_pulses(preprocessor), whole):
            first = int(share * (whole - count))
            preprocessor = settler.settled(preprocessor, file.read(first * size, (first + count) * size))
    return preprocessor


def _capture(
    name: str, radar: Radar, file: RawFile, stretches: Sequence[_Stretch], preprocessor: Preprocessor
) -> Capture:
    rows = np.cumsum([0, *(stretch.pulse_count for stretch in stretches)]).tolist()
    step, cell_count = max(_READ_BYTES // preprocessor.pulse_bytes, 1), preprocessor.ranges_m[2]

    def read_rows(first: int, stop: int) -> Array:
        iq, row = np.empty((stop - first, cell_count, 2), np.float32), first
        while row < stop:
            index = bisect_right(rows, row) - 1
            count = min(stop, rows[index + 1], row + step) - row
            raw = _pulses(file, stretches[index], row - rows[index], count, preprocessor)
            iq[row - first : row - first + count] = preprocessor.compress(raw)
            row += count
        return iq

    segments = [Segment(row, *stretch[1:]) for row, stretch in zip(rows, stretches, strict=False)]
    return Capture(name, radar, cell_count, segments, read_rows)


def _pulses(file: RawFile, stretch: _Stretch, first: int, count: int, preprocessor: Preprocessor) -> Array:
    start = stretch.position + first * preprocessor.pulse_bytes
    data = file.read(start, start + count * preprocessor.pulse_bytes)
    return data.view(preprocessor.dtype).reshape(count, -1)


def _back_to_back(file: RawFile, pulse_bytes: int) -> list[_Stretch]:
    stretches = []
    for position, offset, size in file.pieces:
        first, stop = -(-offset // pulse_bytes), (offset + size) // pulse_bytes
        if first < stop:
            stretches.append(_Stretch(position + first * pulse_bytes - offset, first, stop - first))
    return stretches


def _by_leakage(file: RawFile, cutter: Cutter) -> list[_Stretch]:
    """The stretches that a live stream of these samples would give."""
    stretches, stop = list[_Stretch](), -1
    offsets = [offset for _, offset, _ in file.pieces]
    for position, offset, size in file.pieces:
        for start in range(0, size, _READ_BYTES):
            data = file.read(position + start, position + min(start + _READ_BYTES, size))
            for run in cutter.push(Samples(data, offset + start, file.stream)):
                if run.offset == stop:
                    count = stretches[-1].pulse_count + len(run.rows)
                    stretches[-1] = stretches[-1]._replace(pulse_count=count)
                else:
                    in_file, in_stream, _ = file.pieces[bisect_right(offsets, run.offset) - 1]
                    at = run.offset + in_file - in_stream
                    stretches.append(_Stretch(at, run.first_pulse, len(run.rows)))
                stop = run.stop
    if not stretches:
        raise InputError(NO_LEAKAGE)
    return stretches


def _probes(file: RawFile, stretches: Sequence[_Stretch], preprocessor: Preprocessor) -> list[Array]:
    """Runs of pulses from the start to the end of the longest stretch."""
    longest = max(stretches, key=lambda stretch: stretch.pulse_count)
    count = min(probe_pulses(preprocessor), longest.pulse_count)
    last = longest.pulse_count - count
    firsts = np.linspace(0, last, min(_PROBES, longest.pulse_count // count)).astype(int).tolist()
    if last >= 2 * _PROBES * count:  # so that what began late has two places to show in
        firsts.insert(-1, last - 2 * count)
    return [_pulses(file, longest, first, count, preprocessor) for first in firsts]


def _findings(probes: Sequence[Array], preprocessor: Preprocessor) -> list[Finding]:
    found = [finding for pulses in probes for finding in preprocessor.findings(pulses)]
    votes, least = Counter(finding.kind for finding in found), min(_LEAST_PROBES, len(probes))
    agreed = (each for each in found if votes[each.kind] >= (len(probes) if each.only_if_constant else least))
    return [*{each.kind: each for each in agreed}.values()]


def _short_bursts(capture: Capture, preprocessor: Preprocessor) -> list[Finding]:
    if not capture.radar.burst_pulses:
        return []
    edges, blocks = BurstEdges(preprocessor.start_remedy), capture.blocks(capture.radar.burst_pulses)
    return next(filter(None, map(edges.findings, islice(blocks, 2 * BURSTS))), [])


def _drop_leftover(file: RawFile, stretches: list[_Stretch], preprocessor: Preprocessor) -> list[Finding]:
    """Shorten the last stretch to whole bursts, as a recorder may be stopped within one."""
    _, offset, size = file.pieces[-1]
    pulses, unit = preprocessor.burst_pulses or 1, "burst" if preprocessor.burst_pulses else "pulse"
    whole = pulses * preprocessor.pulse_bytes
    if not (rest := (offset + size) % whole):
        return []
    _, first, count = last = stretches[-1]
    if (kept := count - (first + count) % pulses) > 0:
        stretches[-1] = last._replace(pulse_count=kept)
    elif len(stretches) == 1:
        remedy = "copy it again, or correct the radar's description"
        return [Finding("size", f"its {size:,} bytes are no whole {unit} of {whole:,}; {remedy}")]
    text = f"its last {unit} is cut short, at {rest:,} of {whole:,} bytes, and is left out"
    return [Finding("size", text, fatal=False)]
