"""The paper's estimators, for scikit-learn. Importing this registers their skl2onnx converters."""

from edgerad_sea.offline import converters
from edgerad_sea.offline.eocsvm import EnsembleOneClassSVM
from edgerad_sea.offline.projection import MetricProjection

converters.register()

__all__ = ["EnsembleOneClassSVM", "MetricProjection"]
