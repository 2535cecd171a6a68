"""A plugin's whole graph: written with calls, or read from a file that was trained elsewhere."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from edgerad.core import ModelError
from edgerad.core.offline import Graph

if TYPE_CHECKING:
    import onnx

MAX_OUTSIDE_BYTES = 256 * 2**20


def graph_of(write: Callable[[Graph, str], str], feature_count: int | None) -> "onnx.ModelProto":
    """The model from `features` to `scores` whose nodes `write(graph, rows)` adds."""
    graph = Graph()
    return graph.model(feature_count, scores=write(graph, "features"))


def read_outside_model(path: Path) -> "onnx.ModelProto":
    """A user's own ONNX file, for `Graph.include`."""
    import onnx
    from google.protobuf.message import DecodeError  # type: ignore[import-untyped]

    if path.stat().st_size > MAX_OUTSIDE_BYTES:
        raise ModelError(f"it is larger than {MAX_OUTSIDE_BYTES // 2**20} MB; use a smaller one")
    try:
        model = onnx.load_model_from_string(path.read_bytes())
    except DecodeError as error:
        raise ModelError("this is not a whole ONNX file; export it again") from error
    if any(entry.key.startswith("edgerad") for entry in model.metadata_props):
        raise ModelError("it is an edgerad model already; use it as it is")
    return model
