"""The task `sea`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from edgerad.core import (
    Array,
    Decision,
    Expects,
    Extractor,
    Inference,
    Model,
    Pipeline,
    Results,
    Task,
    joined_float32,
    naming,
)
from edgerad.pulses.captures.finding import find_captures, open_capture, pairs_once
from edgerad.pulses.data.capture import Capture
from edgerad.pulses.data.pulses import Pulses
from edgerad.pulses.data.verdicts import WindowVerdicts
from edgerad.pulses.data.windows import Fault, Windows, joined_measurements
from edgerad.pulses.options import PictureOptions, StreamOptions, Windowing, needs_of
from edgerad.pulses.reporting import judged
from edgerad.pulses.windowing.masks import Masks
from edgerad.pulses.windowing.rates import check_radar
from edgerad.pulses.windowing.windower import Windower
from edgerad.shared.radar import Radar
from edgerad.shared.read_options import ReadOptions


class SeaTask(Task):
    """Small targets in the pulses of a staring radar: a verdict for each window of each range cell."""

    name, takes, kind = "sea", "captures of pulses", "window"
    types = (Pulses, Capture)
    options = {  # noqa: RUF012
        "read": ReadOptions,
        "recipe": Windowing,
        "input": Masks,
        "inspect": PictureOptions,
        "bench": StreamOptions,
    }
    parts = {  # noqa: RUF012
        "offline": "edgerad.pulses.offline.task:OfflineSea",
        "hot_swap": "edgerad.pulses.live.hot_swap:PulseHotSwap",
        "writer": "edgerad.pulses.live.recording:PulseWriter",
        "clips": "edgerad.pulses.live.clips:PulseClips",
        "alarms": "edgerad.pulses.live.alarms:AlarmDesk",
        "counting": "edgerad.pulses.live.counting:PulseCounting",
        "panel": "edgerad.pulses.view.panel:PulsePanel",
        "describe": "edgerad.pulses.commands.inspection:describe",
        "draw": "edgerad.pulses.commands.pictures:draw_file",
        "capacity": "edgerad.pulses.live.capacity:sea_capacity",
    }

    def self_check_frame(self, values: Array, expects: Expects) -> Pulses:
        return Pulses(values, 0, Radar(expects["prf_hz"]))

    def find(self, path: Path, options: ReadOptions) -> list[Path]:
        return find_captures(path, options)

    def open(self, path: Path, options: ReadOptions) -> Capture:
        return open_capture(path, options)

    def run(self, pipeline: Pipeline, opened: Capture) -> Iterator[WindowVerdicts]:
        with naming(opened.name):
            if opened.state_path is not None:
                from edgerad.pulses.resuming import resume

                resume(pipeline, opened, opened.state_path)
            pipeline.framer.numbering.forget()
            for block in opened.blocks():
                yield from pipeline.push(block)

    def infer(self, inference: Inference, items: Sequence[Any]) -> Results:
        return inference.one_by_one(pairs_once(items), judged)

    def check(self, frame: Pulses, expects: Expects, extractor: Extractor[Any]) -> None:
        check_radar(extractor, expects["prf_hz"], expects["window"], frame.radar, frame.cell_count)
        _masks(expects).check(frame.radar)

    def new_framer(self, expects: Expects) -> Windower:
        return Windower(expects["window"], expects["hop"], expects["prf_hz"], _masks(expects))

    def features(self, extractor: Extractor[Windows], batch: Windows) -> Array | None:
        """(window, cell, feature), NaN where a window has a fault."""
        if (batch.faults == Fault.LOST_PULSES).all():  # so that a gap costs less than its pulses would have
            return None
        step = max(1, needs_of(extractor).batch_samples // (batch.length * batch.cell_count))
        runs = [batch.part(first, first + step) for first in range(0, batch.count, step)]
        with np.errstate(all="ignore"):  # a dead cell divides by zero, and is masked below
            parts = [extractor.checked_features(run, run.faults.shape) for run in runs]
        batch.measured.update(joined_measurements(runs))
        features = joined_float32(parts)
        return (
            np.where(batch.valid[..., None], features, np.float32(np.nan)) if batch.faults.any() else features
        )

    def verdicts(
        self, model: Model, decision: Decision[Any], batch: Windows, features: Array | None
    ) -> WindowVerdicts:
        grid = batch.grid
        if features is None:
            features = np.full((*grid.faults.shape, model.feature_count), np.nan, np.float32)
        scores = model.score(features)
        with np.errstate(invalid="ignore"):
            columns = decision.decide(scores, grid)
        scored = np.isfinite(columns["score"]) & grid.valid
        if not scored.all():  # whatever a plugin says, a fault is never a detection
            columns["score"] = np.where(scored, columns["score"], np.nan)
            columns["detected"] = columns["detected"] & scored
            faults = np.where(grid.valid & ~scored, np.uint8(Fault.NO_REFERENCE), grid.faults)
            grid = replace(grid, faults=faults)
        return WindowVerdicts(model.id, columns, features, grid)


def _masks(expects: Expects) -> Masks:
    return Masks(masks_m=expects.get("masks_m", ()))
