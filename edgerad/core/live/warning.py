"""Warnings about a fault that may go on for months, kept few enough for a log."""

import logging
import math
import time

log = logging.getLogger("edgerad")


class Warnings:
    def __init__(self, interval_s: float = 60.0) -> None:
        self._interval_s, self._given_s = interval_s, -math.inf

    def give(self, message: str) -> None:
        """Log it, unless another was logged within the interval."""
        if time.monotonic() - self._given_s >= self._interval_s:
            self._given_s = time.monotonic()
            log.warning("%s", message)
