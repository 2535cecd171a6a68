"""How much this machine keeps up with, from the CPU time that the real stages take on made-up input."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from edgerad.live import Assembler
from edgerad.model.loading import Model
from edgerad.pipeline.pipeline import Pipeline
from edgerad.pipeline.tracking import Tracking
from edgerad.sinks.text import JsonLinesSink

# The rest of a core is for what is not timed here: the socket, waking threads, cold caches and swaps.
USABLE_LOAD = 0.5
STEPS = ("packets", "model", "records")


class Trial:
    """Takes packets to records as `edgerad run` does, and adds up each step's CPU seconds."""

    def __init__(self, model: Model) -> None:
        self.cpu_s = dict.fromkeys(STEPS, 0.0)
        self.wire_bytes = 0
        self._assembler, self._tracking = Assembler(), Tracking({})
        self._pipeline = Pipeline(model, self._tracking if model.job.has_tracks else None)
        self._sink = JsonLinesSink(path=os.devnull)

    @property
    def total_s(self) -> float:
        return sum(self.cpu_s.values())

    def feed(self, packets: list[bytes], now_s: float) -> None:
        sizes = np.array([len(packet) for packet in packets])
        rows = np.array(packets).view(np.uint8).reshape(len(packets), -1)
        self.wire_bytes += int(sizes.sum())
        with self._timing("packets"):
            frames = self._assembler.feed(rows, sizes, now_s)
        with self._timing("model"):
            batches = [verdicts for frame in frames for verdicts in self._pipeline.push(frame)]
        with self._timing("records"):
            for verdicts in batches:
                self._sink.write(verdicts.records("bench"))
            for events in self._tracking.take("bench"):
                self._sink.write(events)

    def restart_clocks(self) -> None:
        self.cpu_s = dict.fromkeys(STEPS, 0.0)
        self.wire_bytes = 0

    def close(self) -> None:
        self._sink.close()

    @contextmanager
    def _timing(self, step: str) -> Iterator[None]:
        start_s = time.process_time()
        yield
        self.cpu_s[step] += time.process_time() - start_s
