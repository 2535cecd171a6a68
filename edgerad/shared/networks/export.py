"""Exports the PyTorch module that a classifier's `fit` returns. It needs the `nets` extra."""

import logging
import sys
import warnings
from copy import deepcopy
from typing import Any

from edgerad.core import Array, Fitted, ModelError, TrainingSet, needs_extra
from edgerad.core.offline import from_export

TORCH_OPSET = 18  # the lowest that PyTorch's exporter writes itself


def from_network(network: Any, data: TrainingSet) -> Fitted:
    """`network` takes the features, float32 (row, feature), to a score for each class."""
    if "torch" not in sys.modules or not isinstance(network, sys.modules["torch"].nn.Module):
        raise ModelError(f"it gave a {type(network).__name__}; return an edgerad.Fitted or a torch.nn.Module")
    with needs_extra("nets", "exporting a PyTorch module"):
        import onnxscript  # noqa: F401
        import torch

    rows = next(rows for sequence in data.sequences if len(rows := sequence.rows(most=2)[0]))
    # PyTorch fixes an axis whose example has a length of one.
    network, example = deepcopy(network).cpu().float().eval(), torch.tensor(rows[[0, -1]])

    def predict(features: Array) -> Array:
        with torch.no_grad():
            return network(torch.tensor(features)).numpy()

    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # or it names every optional package it lacks
    try:
        predict(example.numpy())
        with warnings.catch_warnings(action="ignore"):
            free_rows = ({0: torch.export.Dim.DYNAMIC},)
            exported: Any = torch.onnx.export(
                network, (example,), dynamic_shapes=free_rows, opset_version=TORCH_OPSET, verbose=False
            )
    except Exception as error:  # the module is the user's own code
        cause = str(error.__cause__ or error).strip().partition("\n")[0][:200]
        raise ModelError(
            f"its module cannot be exported ({cause}); make it take (row, {rows.shape[1]}) values to one "
            "tensor of scores, with nn.Unflatten first for an image, and no branch on the values"
        ) from error
    return from_export(exported.model_proto, data, predict)
