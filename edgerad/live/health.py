"""What the runtime says of itself: one status record, and a log line when its state changes."""

import logging
import time
from collections import Counter, deque
from collections.abc import Mapping
from typing import Any

import numpy as np

from edgerad.data.frames import Frame
from edgerad.data.status import COUNTERS

log = logging.getLogger("edgerad")

_RATE_SPAN_S = 60
_FAULT_HOLD_S = 3.0
_LOSS_LOG_INTERVAL_S = 3_600.0


class Health:
    def __init__(self, source: str, silence_s: float, loss_advice: str) -> None:
        self.counts = Counter[str]()
        self._gauges: dict[str, int | None] = {"cells": None}
        self._source, self._silence_s = source, silence_s
        self._started_s = time.monotonic()
        self._heard_s: float | None = None
        self._packets, self._packets_in_vain = 0, False
        self._refusal, self._refused_s, self._shed_s = "", -np.inf, -np.inf
        self._shed_blocks = 0
        self._samples = deque([(self._started_s, time.process_time(), 0, 0)], maxlen=_RATE_SPAN_S)
        self._logged = "waiting"
        self._loss_advice, self._losses, self._losses_logged_s = loss_advice, 0, -np.inf

    def heard(self, frame: Frame) -> None:
        self.counts.update(frame.counts())
        self._gauges |= frame.gauges()
        self._heard_s = time.monotonic()

    def refused(self, cause: str) -> None:
        self.counts["refused_frames"] += 1
        self._refusal, self._refused_s = cause, time.monotonic()

    def tick(self, others: Counter[str]) -> tuple[str, str | None]:
        """Once a second: take a sample for the rates, and return and log the state."""
        now_s, counts = time.monotonic(), self.counts
        self._samples.append((now_s, time.process_time(), counts["windows"], counts["detections"]))
        if others.get("shed_blocks", 0) > self._shed_blocks:
            self._shed_blocks, self._shed_s = others["shed_blocks"], now_s
        heard_since_last_tick = (self._heard_s or 0) > self._samples[-2][0]
        self._packets_in_vain = others["packets"] > self._packets and not heard_since_last_tick
        self._packets = others["packets"]
        losses = others["lost_samples"] + others["lost_chips"]
        if losses > self._losses and now_s - self._losses_logged_s > _LOSS_LOG_INTERVAL_S:
            log.warning("%s: packets are being lost; %s", self._source, self._loss_advice)
            self._losses_logged_s = now_s
        self._losses = losses
        state, fault = self._state()
        if state != self._logged and (fault or self._logged != "waiting"):
            log.log(
                logging.WARNING if fault else logging.INFO, "%s: %s", self._source, fault or "all is well"
            )
        self._logged = state
        return state, fault

    def status(self, model: str, backlog_s: float, others: Mapping[str, int]) -> dict[str, Any]:
        samples = self._samples.copy()
        span_s, cpu_s, *_ = np.subtract(samples[-1], samples[max(0, len(samples) - 4)]).tolist()
        *_, windows, detections = np.subtract(samples[-1], samples[0]).tolist()
        state, fault = self._state()
        return {
            "utc_s": round(time.time(), 3),
            "input": self._source,
            "model": model,
            "state": state,
            "fault": fault,
            "uptime_s": round(time.monotonic() - self._started_s, 1),
            **self._gauges,
            "load": round(cpu_s / span_s, 3) if span_s else 0.0,
            "backlog_s": round(backlog_s, 3),
            "alarm_rate": round(detections / windows, 7) if windows else None,
            **{
                name: int(self.counts[name] + others.get(name, 0))
                for name in (*COUNTERS, *self.counts.copy(), *others)
            },
        }

    def _state(self) -> tuple[str, str | None]:
        now_s = time.monotonic()
        if now_s - (self._heard_s or self._started_s) > self._silence_s:
            if self._packets_in_vain:
                return "silent", "packets arrive but make no frame; check the front-end's packet format"
            return (
                "silent",
                f"the radar is silent for over {self._silence_s:g} s; check it and its link",
            )
        if now_s - self._refused_s < _FAULT_HOLD_S:
            return "refused", self._refusal
        if now_s - self._shed_s < _FAULT_HOLD_S:
            return (
                "overloaded",
                "detection falls behind and sheds frames; send fewer (see `edgerad bench`)",
            )
        return ("waiting" if self._heard_s is None else "ok"), None
