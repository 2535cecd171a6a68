"""The one pipeline: frames -> extractor -> classifier -> decision -> verdicts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from edgerad.capture import Capture
from edgerad.errors import naming
from edgerad.extraction import check_radar, chip_features, never_arrived, window_features
from edgerad.frames import Array, Chip, Fault, Pulses, Windows
from edgerad.model import Model
from edgerad.records import Verdicts
from edgerad.windowing import Windower


class Pipeline:
    """One stream's stages and their memory. Pipelines may share a model."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.extractor, self.decision = model.new_extractor(), model.new_decision()
        self.windower = Windower(model.window, model.hop)
        self._stages = {"extractor": self.extractor, "decision": self.decision}
        self._restored = False

    def push(self, block: Pulses) -> Iterator[Verdicts]:
        """Judge each window that this block completes. Use up the iterator before pushing again."""
        if not self.windower.continues(block):
            if self.model.task != "sea":
                raise self.model.wrong_task("sea")
            check_radar(self.extractor, self.model.prf_hz, block.radar, block.cell_count)
            if not self._restored:
                for stage in self._stages.values():
                    stage.reset()
            self._restored = False
        return map(self._judge, self.windower.push(block))

    def run(self, capture: Capture) -> Iterator[Verdicts]:
        """Judge a whole capture."""
        with naming(capture.name):
            for block in capture.blocks():
                yield from self.push(block)

    def classify(self, chips: Sequence[Chip]) -> Verdicts:
        if self.model.task != "sar":
            raise self.model.wrong_task("sar")
        features = chip_features(self.extractor, chips)
        return Verdicts(self.model.id, self.decision.decide(self.model.score(features), chips), features)

    def reset(self) -> None:
        """Forget the stream, so that the next block starts a new one."""
        self.windower, self._restored = Windower(self.model.window, self.model.hop), False

    def snapshot(self) -> dict[str, Array]:
        """The stages' memory after the latest window, in a form that `numpy.savez` takes."""
        return {
            f"{role}.{key}": value
            for role, stage in self._stages.items()
            for key, value in stage.snapshot().items()
        }

    def restore(self, snapshot: Mapping[str, Array]) -> None:
        """Go on from a snapshot. The next block starts at the first pulse of the window that followed it."""
        self.reset()
        self._restored = True
        for role, stage in self._stages.items():
            own = [key for key in snapshot if key.startswith(f"{role}.")]
            stage.restore({key.partition(".")[2]: snapshot[key] for key in own})

    def _judge(self, windows: Windows) -> Verdicts:
        grid = windows.grid
        if never_arrived(windows):
            features = np.full((*grid.faults.shape, self.model.feature_count), np.nan, np.float32)
        else:
            features = window_features(self.extractor, windows)
        scores = self.model.score(features)
        with np.errstate(invalid="ignore"):
            columns = self.decision.decide(scores, grid)
        scored = np.isfinite(columns["score"]) & grid.valid
        if not scored.all():  # whatever a plugin says, a fault is never a detection
            columns["score"] = np.where(scored, columns["score"], np.nan)
            columns["detected"] = columns["detected"] & scored
            grid = replace(
                grid, faults=np.where(grid.valid & ~scored, np.uint8(Fault.NO_REFERENCE), grid.faults)
            )
        return Verdicts(self.model.id, columns, features, grid)
