"""Starts a pipeline from the memory that was saved with an alarm clip."""

import json
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from edgerad.core import Array, InputError, Model, Pipeline, log
from edgerad.pulses.data.capture import Capture


def resume(pipeline: Pipeline, clip: Capture, state_path: Path) -> None:
    """Start from the memory that came with a clip, and with the options that the decision had then."""
    start, snapshot = _saved_state(state_path)
    if start != [clip.first_pulse, clip.cell_count]:
        return  # only a part of the clip is being read
    digest, options, *_ = json.loads(str(snapshot["decision"]))
    if digest == pipeline.model.digest and not pipeline.model.decision_options:
        usual = json.loads(pipeline.meanings()["decision"])[1]
        if changes := {name: value for name, value in options.items() if value != usual.get(name)}:
            log.info("%s: using the options that it was recorded with, %s", clip.name, changes)
            pipeline.model = Model(pipeline.model.content, changes)
            pipeline.decision = pipeline.model.new_decision()
    if len(pipeline.restore(snapshot)) < len(pipeline.meanings()):
        message = (
            "%s: it was made by another model or other options (see model-%s.onnx), so results may differ"
        )
        log.info(message, clip.name, digest[:8])


def _saved_state(path: Path) -> tuple[list[int], dict[str, Array]]:
    """A clip's first pulse and cell count, and the snapshot taken there."""
    try:
        with path.open("rb") as file, np.load(file) as saved:
            return saved["start"].tolist(), {"decision": saved["decision"], **saved}
    except (OSError, ValueError, KeyError, TypeError, EOFError, BadZipFile) as error:
        raise InputError(
            f"its saved memory {path.name} is missing or damaged; copy that file too, "
            "or remove edgerad:state from the metadata to start afresh"
        ) from error
