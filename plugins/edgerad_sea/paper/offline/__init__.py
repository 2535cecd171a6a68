"""The paper's estimators, for scikit-learn. Importing this registers their skl2onnx converters."""

from edgerad_sea.paper.offline import converters  # noqa: F401
from edgerad_sea.paper.offline.eocsvm import EnsembleOneClassSVM
from edgerad_sea.paper.offline.projection import MetricProjection

__all__ = ["EnsembleOneClassSVM", "MetricProjection"]
