"""Adapts an outside ONNX classifier to a model's features and classes."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from edgerad import Fitted, TrainingSet
from edgerad.offline import from_export, read_outside_model


def wrap_graph(path: Path, output: str, labels: Sequence[str], data: TrainingSet) -> Fitted:
    return replace(
        from_export(read_outside_model(path), data, output=output, classes=labels),
        notes={"wrapped": path.name},
    )
