"""The one pipeline: frames -> extractor -> classifier -> decision -> verdicts."""

import json
import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from edgerad.data.arrays import Array
from edgerad.data.capture import Capture
from edgerad.data.chips import Chip
from edgerad.data.pulses import Pulses
from edgerad.data.records import Verdicts
from edgerad.data.windows import Fault, Windows
from edgerad.errors import InputError, naming
from edgerad.model.loading import Model
from edgerad.pipeline.features import check_radar, chip_features, never_arrived, window_features
from edgerad.tasks.sea.windowing import Windower

log = logging.getLogger("edgerad")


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
            self.check(block)
            if not self._restored:
                for stage in self._stages.values():
                    stage.reset()
            self._restored = False
        return map(self._judge, self.windower.push(block))

    def check(self, block: Pulses) -> None:
        """Refuse a stream that the model cannot judge."""
        if self.model.task != "sea":
            raise self.model.wrong_task("sea")
        check_radar(self.extractor, self.model.prf_hz, block.radar, block.cell_count)

    def run(self, capture: Capture) -> Iterator[Verdicts]:
        """Judge a whole capture."""
        with naming(capture.name):
            if capture.state_path is not None:
                self._resume(capture, capture.state_path)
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
        memory = {role: np.array(meaning) for role, meaning in self.meanings().items()}
        for role, stage in self._stages.items():
            memory |= {f"{role}.{key}": value for key, value in stage.snapshot().items()}
        return memory

    def restore(self, snapshot: Mapping[str, Array]) -> list[str]:
        """Go on from a snapshot. The next block starts at the first pulse of the window that followed it."""
        self.reset()
        self._restored = True
        for stage in self._stages.values():
            stage.reset()
        return self.adopt(snapshot)

    def adopt(self, snapshot: Mapping[str, Array]) -> list[str]:
        """Take over each stage's memory if it means the same to this model, and name the stages that did."""
        roles = [role for role, meaning in self.meanings().items() if str(snapshot.get(role)) == meaning]
        for role in roles:
            own = [key for key in snapshot if key.startswith(f"{role}.")]
            self._stages[role].restore({key.partition(".")[2]: snapshot[key] for key in own})
        return roles

    def _resume(self, clip: Capture, state_path: Path) -> None:
        """Start from the memory that came with a clip, and with the options that the decision had then."""
        start, snapshot = _saved_state(state_path)
        if start != [clip.first_pulse, clip.cell_count]:
            return  # only a part of the clip is being read
        digest, options = json.loads(str(snapshot["decision"]))
        if digest == self.model.digest and not self.model.decision_options:
            usual = json.loads(self.meanings()["decision"])[1]
            if changes := {name: value for name, value in options.items() if value != usual[name]}:
                log.info("%s: using the options that it was recorded with, %s", clip.name, changes)
                self.decision = self._stages["decision"] = Model(self.model.content, changes).new_decision()
        if len(self.restore(snapshot)) < len(self._stages):
            message = (
                "%s: it was made by another model or other options (see model-%s.onnx), so results may differ"
            )
            log.info(message, clip.name, digest[:8])

    def meanings(self) -> dict[str, str]:
        """All that each stage's memory depends on, apart from the samples."""
        model = self.model
        return {
            "extractor": json.dumps([model.header["stages"]["extractor"], model.window, model.hop]),
            "decision": json.dumps([model.digest, self.decision.options()]),
        }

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


def check_chip(model: Model, chip: Chip) -> None:
    """Refuse a chip whose targets would not have the size that they had in training."""
    expected_m = model.header["input"].get("pixel_spacing_m")
    if expected_m and chip.pixel_spacing_m and not 0.8 < chip.pixel_spacing_m / expected_m < 1.25:
        raise InputError(
            f"its pixels are {chip.pixel_spacing_m:g} m apart, but the model is for {expected_m:g} m; "
            "train a model on chips of this spacing"
        )


def _saved_state(path: Path) -> tuple[list[int], dict[str, Array]]:
    """A clip's first pulse and cell count, and the snapshot taken there."""
    from zipfile import BadZipFile

    try:
        with path.open("rb") as file, np.load(file) as saved:
            return saved["start"].tolist(), {"decision": saved["decision"], **saved}
    except (OSError, ValueError, KeyError, TypeError, EOFError, BadZipFile) as error:
        raise InputError(
            f"its saved memory {path.name} is missing or damaged; copy that file too, "
            "or remove edgerad:state from the metadata to start afresh"
        ) from error
