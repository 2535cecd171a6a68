"""What the runtime says of itself: one status record, and a log line when its state changes."""

import math
import time
from collections import Counter, deque
from collections.abc import Mapping
from typing import Any

from edgerad.core.data.frames import Frame
from edgerad.core.errors import log
from edgerad.core.live.service import Warnings
from edgerad.core.sinks.status import all_counters, countings

LATELY_S = 3.0  # the state follows this much of the past
BLIND_SHARE, DEGRADED_SHARE = 0.9, 0.2  # the share left unscored lately that gives each state
BAD_FILES = 3  # so many refused in a row are a fault, and so is a first file, until one is judged
_RATE_SPAN_S = 60.0  # the alarm rate is averaged over this long
_LOSS_LOG_INTERVAL_S = 3_600.0
_LOSS = "packets are being lost; {advice}"
# Why packets make no frame, by the counter that grew most.
_LINK_CAUSES = {
    "stray": "too few packets follow each other in time; {advice}, then the front-end's clock",
    "late": "packets come twice or late; {advice}, then the front-end's clock",
    "no_context": "packets come without their context; have the front-end send it, or give --radar if raw",
    "malformed": "packets arrive but make no frame; check the front-end's packet format",
    "unknown": "packets arrive but make no frame; check the front-end's packet format, or give --radar",
}


class Health:
    """The detection thread tells it what happens, and any thread may ask for the status."""

    def __init__(self, source: str, silence_s: float, loss_advice: str) -> None:
        self.counts = Counter[str]()
        self._countings, self._counters = countings(), all_counters()
        self._gauges: dict[str, int | None] = {name: None for own in self._countings for name in own.gauges}
        self._source, self._silence_s, self._loss_advice = source, silence_s, loss_advice
        self._started_s = time.monotonic()
        self._heard_s: float | None = None
        self.refusal, self._refused_s = "", -math.inf
        self._samples = deque([(self._started_s, Counter({"cpu_ms": _cpu_ms()}))])  # of all the counts
        self._coverage: deque[tuple[float, Mapping[str, int]]] = deque()
        self._blind_from_s = math.inf  # unless something is scored before then
        self._judged_s, self._bad_files = -math.inf, 0  # the files refused since then
        self._deafness: str | None = None
        self._logged, self._loss_warnings = "waiting", Warnings(_LOSS_LOG_INTERVAL_S)

    def heard(self, frame: Frame) -> None:
        self.counts.update(frame.counts())
        self._gauges |= frame.gauges()
        if self._is_silent():
            self._blind_from_s = math.inf
            self._coverage.clear()
        self._heard_s = time.monotonic()

    def judged(self, coverage: Mapping[str, int], warm_up_s: float, deafness: str | None = None) -> None:
        """Take the `coverage` of one frame's verdicts. The first score may take `warm_up_s` to come."""
        now_s = self._heard_s = time.monotonic()  # judging one large frame can outlast a silence
        self._judged_s, self._bad_files, self._deafness = now_s, 0, deafness
        self._blind_from_s = math.inf if coverage.get("") else min(self._blind_from_s, now_s + warm_up_s)
        if any(coverage.values()):
            self._coverage.append((now_s, coverage))
            while self._coverage[0][0] < now_s - LATELY_S:
                self._coverage.popleft()

    @property
    def is_judging(self) -> bool:
        """Whether any frame reached the model lately, even if others were refused."""
        return time.monotonic() - self._judged_s < min(LATELY_S, self._silence_s)

    def refused(self, cause: str) -> None:
        self.counts["refused_frames"] += 1
        self.refusal, self._refused_s = cause, time.monotonic()

    def refused_file(self, cause: str) -> None:
        self.counts["refused_frames"] += 1
        self.refusal, self._bad_files = cause, self._bad_files + 1

    def tick(self, others: Mapping[str, int], output_fault: str | None = None) -> tuple[str, str | None]:
        """Once a second: take a sample for the rates, and return and log the state."""
        now_s = time.monotonic()
        self._samples.append((now_s, self._totals(others) + Counter(cpu_ms=_cpu_ms())))
        while self._samples[1][0] < now_s - _RATE_SPAN_S:
            self._samples.popleft()
        if self._loss_rate():
            self._loss_warnings.give(f"{self._source}: {_LOSS.format(advice=self._loss_advice)}")
        state, fault = self._state(output_fault)
        is_logged = fault == output_fault and not str(fault).startswith("rule ")  # as by a sink, for itself
        is_news = not is_logged if fault else self._logged != "waiting"
        if state != self._logged and is_news:
            (log.warning if fault else log.info)("%s: %s", self._source, fault or "all is well")
        self._logged = state
        return state, fault

    def status(
        self, model: str, backlog_s: float, others: Mapping[str, int], output_fault: str | None
    ) -> dict[str, Any]:
        (span_s, lately), (_, minute) = self._growth(LATELY_S), self._growth(_RATE_SPAN_S)
        state, fault = self._state(output_fault)
        totals = self._totals(others)
        return {
            "utc_s": round(time.time(), 3),
            "input": self._source,
            "model": model,
            "state": state,
            "fault": fault,
            "uptime_s": round(time.monotonic() - self._started_s, 1),
            **self._gauges,
            "load": round(lately["cpu_ms"] / 1000 / span_s, 3) if span_s else 0.0,
            "backlog_s": round(backlog_s, 3),
            **{name: rate for counting in self._countings for name, rate in counting.rates(minute).items()},
            "loss_rate": round(self._loss_rate(), 7),
            **{name: int(totals[name]) for name in (*self._counters, *totals)},
        }

    def _totals(self, others: Mapping[str, int]) -> Counter[str]:
        totals = self.counts.copy()
        totals.update(others)
        return totals

    def _growth(self, seconds: float) -> tuple[float, Counter[str]]:
        """The span of the samples that cover the last `seconds`, and what was counted in it."""
        samples = self._samples.copy()
        last_s, last = samples[-1]
        first_s, first = next((s for s in reversed(samples) if s[0] <= last_s - seconds), samples[0])
        return last_s - first_s, last - first

    def _loss_rate(self) -> float:
        lately = self._growth(LATELY_S)[1]
        for counting in self._countings:
            if lost := lately[counting.lost]:
                return lost / (lost + lately[counting.arrived])
        # Past about 90% loss no packet has the neighbours that would place it, so nothing gets through.
        return float(bool(lately["stray"]) and not any(lately[each.arrived] for each in self._countings))

    def _is_silent(self) -> bool:
        return time.monotonic() - (self._heard_s or self._started_s) > self._silence_s

    def _state(self, output_fault: str | None) -> tuple[str, str | None]:
        now_s, lately = time.monotonic(), self._growth(LATELY_S)[1]
        if self._is_silent():
            return "silent", self._why_silent()
        all_bad = self._bad_files >= (BAD_FILES if self._judged_s > -math.inf else 1)
        if now_s - self._refused_s < LATELY_S or all_bad:
            return "refused", self.refusal
        if lately["shed_blocks"]:
            return "overloaded", "detection falls behind and sheds frames; send fewer (see `edgerad bench`)"
        share, cause = self._unscored()
        if share >= BLIND_SHARE:
            return "blind", f"{'next to ' * (share < 1)}nothing is scored, as {cause}"
        if now_s > self._blind_from_s:
            return "blind", "nothing is scored; the stream keeps starting afresh, or has too few sound cells"
        if self._deafness:
            return "deaf", self._deafness
        if share >= DEGRADED_SHARE:
            return "degraded", f"{share:.0%} of the stream is not scored, as {cause}"
        if output_fault:
            return "degraded", output_fault
        warming_up = self._blind_from_s < math.inf and not self._coverage
        return ("waiting" if self._heard_s is None or warming_up else "ok"), None

    def _why_silent(self) -> str:
        lately = self._growth(min(LATELY_S, self._silence_s))[1]
        causes = {counting.lost: _LOSS for counting in self._countings} | _LINK_CAUSES
        if lately["packets"] and lately[counter := max(causes, key=lambda name: lately[name])]:
            return causes[counter].format(advice=self._loss_advice)
        return f"the radar is silent for over {self._silence_s:g} s; check it and its link"

    def _unscored(self) -> tuple[float, str]:
        """The share of the stream that got no score lately, and the commonest cause."""
        coverage = Counter[str]()
        for _, counts in self._coverage.copy():
            coverage.update(counts)
        lately = self._growth(LATELY_S)[1]
        for counting in self._countings:
            if counting.loses_whole_frames and (lost := lately[counting.lost]):
                coverage = Counter({"": lately[counting.arrived], _LOSS: lost})
        scored = coverage.pop("", 0)
        if not coverage.total():
            return 0.0, ""
        cause = coverage.most_common(1)[0][0].replace("{advice}", self._loss_advice)
        return coverage.total() / (coverage.total() + scored), cause


def _cpu_ms() -> int:
    return time.process_time_ns() // 10**6
