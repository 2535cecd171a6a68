"""A live stream of raw samples as blocks of pulses, checked against its description as it goes."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from edgerad.core import Array, EdgeradError, Frame, InputError, Refusal, log
from edgerad.pulses.data.pulses import Pulses
from edgerad.pulses.data.samples import Samples, SampleStream
from edgerad.pulses.raw import cutting
from edgerad.pulses.raw.bursts import BurstEdges
from edgerad.pulses.raw.cutting import Cutter, LeakageCutter, Run, WatchfulCutter
from edgerad.pulses.raw.preprocessor import Finding, Preprocessor
from edgerad.pulses.raw.settling import Settler

_CHECK_EVERY_S = 0.1
_MOST_CHECKED_BYTES_PER_S = 4e6  # where a check takes many bytes, this bounds its cost
_MOST_HELD_BYTES = 2**25  # while waiting for enough pulses for the first check


class StreamCompressor:
    """Gives the pulses that a file of the same samples gives. Nothing comes out before the first check."""

    def __init__(self, described: Preprocessor, source: str) -> None:
        self._described, self._source = described, source
        self._stream: SampleStream | None = None
        self.counts = Counter[str]()  # losses in range cells, which replace the source's in raw samples
        self._warned: set[str] = set()
        self._fault: str | None = None
        self._cutter: Cutter | None = None
        self._check_offset = 0.0

    def compressed(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        """Pulses in place of samples, or refusals for as long as the stream is not what was described."""
        for frame in frames:
            try:
                yield from self._push(frame) if isinstance(frame, Samples) else [frame]
            except EdgeradError as error:
                yield Refusal(str(error))

    def _push(self, samples: Samples) -> list[Pulses]:
        if samples.stream is not self._stream:
            self._begin(samples)
        if self._cutter is None:
            return self._start(samples)
        if samples.stop > self._check_offset and (pulses := self._probe.add_end_of(samples)) is not None:
            if self._settle(pulses):  # what began with noise alone shows its layout only now
                self._cutter, self._held_bytes = None, 0
                return self._start(samples)
            self._check(pulses, samples.stop)
        return self._compress([samples])

    def _begin(self, first: Samples) -> None:
        self._preprocessor = self._described.for_stream(first.stream)
        self._stream, self._probe = first.stream, _Probe(self._preprocessor)
        self._first, self._begun_utc_s = first, time.time()
        self._held: list[Samples] = []
        self._held_bytes = 0
        self._cutter = None
        self._settler, self._edges = Settler(self._source), BurstEdges(self._preprocessor.start_remedy)
        self._lasting: list[Finding] = []  # which only the first bursts can show
        self._constant: set[str] | None = None  # the kinds that every check so far has found
        self._stop_pulse: int | None = None

    def _start(self, samples: Samples) -> list[Pulses]:
        self._held.append(samples)
        self._held_bytes += len(samples.data)
        while self._held_bytes > _MOST_HELD_BYTES + len(samples.data):
            self._held_bytes -= len(self._held.pop(0).data)
        pulses = self._probe.add(samples)
        while pulses is not None and self._settle(pulses):
            pulses = next((found for found in map(self._probe.add, self._held) if found is not None), None)
        if pulses is None:
            return []
        self._radar = radar = self._preprocessor.radar(samples.stream.start_utc_s)
        if radar.start_utc_s is None:  # then it is dated by its arrival
            lasted_s = self._first.stop / self._preprocessor.pulse_bytes / radar.pulses_per_s
            self._radar = replace(radar, start_utc_s=round(self._begun_utc_s - lasted_s, 6))
        self._cutter = cutting.cutter_for(self._preprocessor, pulses)
        self._check(pulses, samples.stop)
        held, self._held = self._held, []
        return self._compress(held)

    def _settle(self, pulses: Array) -> bool:
        """Whether these pulses changed how the stream is read, which may change their size."""
        before, self._preprocessor = self._preprocessor, self._settler.settled(self._preprocessor, pulses)
        if has_changed := self._preprocessor != before:
            self._probe = _Probe(self._preprocessor)
        return has_changed

    def _check(self, pulses: Array, offset: int) -> None:
        preprocessor = self._preprocessor
        pause_s = max(_CHECK_EVERY_S, pulses.nbytes / _MOST_CHECKED_BYTES_PER_S)
        self._check_offset = offset + pause_s * self._radar.pulses_per_s * preprocessor.pulse_bytes
        self._probe, self._fault = _Probe(preprocessor), None
        found = preprocessor.findings(pulses)
        kinds = {each.kind for each in found}
        self._constant = constant = kinds if self._constant is None else kinds & self._constant
        self._heed([each for each in found if each.kind in constant or not each.only_if_constant])
        self._heed(self._lasting)

    def _heed(self, findings: list[Finding]) -> None:
        for kind, text, fatal, _ in findings:
            if kind == "start" and isinstance(self._cutter, WatchfulCutter) and self._cutter.first_leakage:
                continue  # the cutter finds range 0 again
            if fatal and self._preprocessor.checks:
                self._fault = self._fault or text
            elif kind not in self._warned:
                self._warned.add(kind)
                log.warning("%s: %s", self._source, text)

    def _compress(self, blocks: list[Samples]) -> list[Pulses]:
        assert self._cutter is not None
        # A drop is the cause of whatever else looks wrong, unless that came first.
        was_wrong = self._fault and self._stop_pulse is None
        runs = [] if was_wrong else [run for samples in blocks for run in self._cutter.push(samples)]
        if self._fault:
            self._stop_pulse = None
            raise InputError(self._fault)
        if not runs:
            if isinstance(self._cutter, LeakageCutter) and self._cutter.is_lost:
                raise InputError(cutting.NO_LEAKAGE)
            return []
        iq, pulses = self._preprocessor.compress(cutting.stacked(runs).view(self._preprocessor.dtype)), []
        for run in runs:
            pulses.append(Pulses(iq[: len(run.rows)], run.first_pulse, self._radar))
            missing = 0 if self._stop_pulse is None else run.first_pulse - self._stop_pulse
            self.counts["lost_samples"] += missing * iq.shape[1]
            iq, self._stop_pulse = iq[len(run.rows) :], pulses[-1].stop_pulse
            self._lasting = self._edges.findings(pulses[-1])
        self._heed(self._lasting)
        if self._fault:
            raise InputError(self._fault)
        return pulses


class _Probe:
    """Gathers enough pulses for a check."""

    def __init__(self, preprocessor: Preprocessor) -> None:
        self._cutter, self._dtype = Cutter(preprocessor.pulse_bytes), preprocessor.dtype
        self._wanted, self._runs = cutting.probe_pulses(preprocessor), list[Run]()
        self._enough_bytes = (self._wanted + 1) * preprocessor.pulse_bytes

    def add(self, samples: Samples) -> Array | None:
        self._runs += self._cutter.push(samples)
        if cutting.pulses_in(self._runs) < self._wanted:
            return None
        return cutting.stacked(self._runs)[: self._wanted].view(self._dtype)

    def add_end_of(self, samples: Samples) -> Array | None:
        """Take only a long block's last pulses, so that a fault which began within it shows at once."""
        if (skipped := len(samples.data) - self._enough_bytes) > 0:
            samples = replace(samples, data=samples.data[skipped:], offset=samples.offset + skipped)
            self._runs = []
        return self.add(samples)
