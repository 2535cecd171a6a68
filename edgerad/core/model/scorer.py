"""Runs a model's graph in onnxruntime, on one core."""

import os
from collections.abc import Callable, Mapping

import numpy as np

from edgerad.core.data.arrays import Array
from edgerad.core.errors import ModelError


class OnnxScorer:
    """Call it with float32 features (row, feature) for scores (row, score)."""

    def __init__(self, graph: bytes) -> None:
        import onnxruntime

        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = settings.inter_op_num_threads = 1
        settings.log_severity_level = 4
        settings.enable_mem_pattern = False  # it keeps a further block for inputs whose size varies
        settings.add_session_config_entry("session.intra_op.allow_spinning", "0")
        settings.add_session_config_entry("session.inter_op.allow_spinning", "0")
        # Nothing lies under the null device, so a graph cannot read weights from any other file.
        settings.add_session_config_entry("session.model_external_initializers_file_folder_path", os.devnull)
        try:
            self._session = onnxruntime.InferenceSession(
                graph, settings, providers=["CPUExecutionProvider"], enable_fallback=False
            )
        except Exception as error:  # onnxruntime's errors share no base class
            raise ModelError(
                f"onnxruntime cannot load the graph ({_gist(error)}); "
                "use a whole ONNX file with its weights inside"
            ) from error
        self._input = self._session.get_inputs()[0].name
        self.outputs: list[str] = [output.name for output in self._session.get_outputs()]

    @property
    def metadata(self) -> Mapping[str, str]:
        return self._session.get_modelmeta().custom_metadata_map

    def __call__(self, rows: Array, output: str | None = None) -> Array:
        try:
            (scores,) = self._session.run([output or self.outputs[0]], {self._input: rows})
        except Exception as error:
            raise ModelError(
                f"the graph failed on these features ({_gist(error)}); train it again"
            ) from error
        return scores.reshape(len(rows), -1)


def score_features(scorer: Callable[[Array], Array], features: Array) -> Array:
    """(..., feature) -> (..., score). A row that is not all finite scores NaN."""
    rows = features.reshape(-1, features.shape[-1])
    if np.isfinite(rows).all():
        scores = scorer(rows)
    else:
        sound = np.isfinite(rows).all(1)
        found = scorer(rows[sound] if sound.any() else np.zeros_like(rows[:1]))
        scores = np.full((len(rows), found.shape[1]), np.nan, np.float32)
        scores[sound] = found
    return scores.reshape(*features.shape[:-1], -1)


def _gist(error: Exception) -> str:
    return " ".join(str(error).split(" : ")[-1].split())[:200]
