"""The SAR paper's classifier, for scikit-learn. Importing it registers its skl2onnx converter."""

from edgerad_sar.paper.offline.fusion import SvmKsrc

__all__ = ["SvmKsrc"]
