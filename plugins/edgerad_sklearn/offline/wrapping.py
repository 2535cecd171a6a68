"""Adapts an outside ONNX classifier to a model's features and classes."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError  # type: ignore[import-untyped]

from edgerad import Fitted, ModelError, TrainingSet
from edgerad.offline import from_export

MAX_BYTES = 256 * 2**20


def wrap_graph(path: Path, output: str, labels: Sequence[str], data: TrainingSet) -> Fitted:
    return replace(
        from_export(_read(path), data, output=output, classes=labels), notes={"wrapped": path.name}
    )


def _read(path: Path) -> onnx.ModelProto:
    if path.stat().st_size > MAX_BYTES:
        raise ModelError(f"it is larger than {MAX_BYTES // 2**20} MB; use a smaller classifier")
    try:
        model = onnx.load_model_from_string(path.read_bytes())
    except DecodeError as error:
        raise ModelError("this is not a whole ONNX file; export it again") from error
    if any(entry.key.startswith("edgerad") for entry in model.metadata_props):
        raise ModelError("it is an edgerad model already; use it as it is")
    return model
