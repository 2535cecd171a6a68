"""The task `sea`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from edgerad.data.arrays import Array, joined_float32
from edgerad.data.capture import Capture
from edgerad.data.pulses import Pulses, Radar
from edgerad.data.verdicts import WindowVerdicts
from edgerad.data.windows import Fault, Windows, joined_measurements
from edgerad.errors import naming
from edgerad.model.loading import Model
from edgerad.pipeline.inference import Inference, Results
from edgerad.pipeline.pipeline import Pipeline
from edgerad.roles.decision import Decision
from edgerad.roles.extractor import Extractor
from edgerad.roles.reader import ReadOptions
from edgerad.roles.task import Expects, Task
from edgerad.sources import find_captures, open_capture
from edgerad.tasks.sea.masks import Masks
from edgerad.tasks.sea.rates import check_radar
from edgerad.tasks.sea.reporting import judged
from edgerad.tasks.sea.windowing import Windower

if TYPE_CHECKING:
    from edgerad.live.view.feed import Feed

# What health says of each fault of the sensor or the link. The runtime fills in its source's advice.
_CAUSES = {
    Fault.NONE: "",
    Fault.NOT_FINITE: "samples are not finite; check the receiver and the datatype",
    Fault.DEAD: "samples are zero or never change; check the receiver and the datatype",
    Fault.SATURATED: "the receiver is saturated; lower its gain",
    Fault.LOST_PULSES: "packets are being lost; {advice}",
}


class SeaTask(Task):
    """Small targets in the pulses of a staring radar: a verdict for each window of each range cell."""

    name, takes, kind = "sea", "captures of pulses", "window"
    content = "a capture of pulses"
    types = (Pulses, Capture)
    has_tracks = True
    input_options = ("masks_m",)
    parts = {  # noqa: RUF012
        "offline": "edgerad.tasks.sea.offline:OfflineSea",
        "hot_swap": "edgerad.tasks.sea.hot_swap:PulseHotSwap",
        "writer": "edgerad.tasks.sea.recording:PulseWriter",
        "describe": "edgerad.tasks.sea.inspection:describe",
        "draw": "edgerad.tasks.sea.pictures:draw_file",
        "capacity": "edgerad.tasks.sea.capacity:sea_capacity",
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
                from edgerad.tasks.sea.resuming import resume

                resume(pipeline, opened, opened.state_path)
            pipeline.framer.numbering.forget()
            for block in opened.blocks():
                yield from pipeline.push(block)

    def infer(self, inference: Inference, items: Sequence[Any]) -> Results:
        return inference.one_by_one(items, judged)

    def check(self, frame: Pulses, expects: Expects, extractor: Extractor[Any]) -> None:
        check_radar(extractor, expects["prf_hz"], expects["window"], frame.radar, frame.cell_count)
        _masks(expects).check(frame.radar)

    def new_framer(self, expects: Expects) -> Windower:
        return Windower(expects["window"], expects["hop"], expects["prf_hz"], _masks(expects))

    def features(self, extractor: Extractor[Windows], batch: Windows) -> Array | None:
        """(window, cell, feature), NaN where a window has a fault."""
        if (batch.faults == Fault.LOST_PULSES).all():  # so that a gap costs less than its pulses would have
            return None
        step = max(1, extractor.batch_samples // (batch.length * batch.cell_count))
        runs = [batch.part(first, first + step) for first in range(0, batch.count, step)]
        with np.errstate(all="ignore"):  # a dead cell divides by zero, and is masked below
            parts = [extractor.extract(run) for run in runs]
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

    def coverage(self, verdicts: WindowVerdicts) -> dict[str, int]:
        counts = np.bincount(verdicts.grid.faults.ravel(), minlength=len(Fault)).tolist()
        return {cause: counts[fault] for fault, cause in _CAUSES.items() if counts[fault]}

    def show(self, feed: "Feed", frame: Pulses, batches: Sequence[WindowVerdicts]) -> None:
        feed.add_pulses(frame, batches)


def _masks(expects: Expects) -> Masks:
    return Masks(masks_m=expects.get("masks_m", ()))
