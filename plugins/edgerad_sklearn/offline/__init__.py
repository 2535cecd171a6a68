"""The halves that only training needs."""

from edgerad_sklearn.offline.clustered_svm import ClusteredSVM

__all__ = ["ClusteredSVM"]
