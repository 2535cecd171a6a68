"""General classifiers for sea and SAR features: scikit-learn's, and graphs trained elsewhere."""

from collections.abc import Iterable
from typing import Any

from edgerad import Classifier, Extractor, hookimpl


@hookimpl
def register_extractors() -> Iterable[type[Extractor[Any]]]:
    from edgerad_sklearn.pixels import Pixels

    return [Pixels]


@hookimpl
def register_classifiers() -> Iterable[type[Classifier]]:
    from edgerad_sklearn.classifiers import Cart, KMeansSvm, Logistic, Named, Svm
    from edgerad_sklearn.outside import OutsideGraph

    return [Cart, KMeansSvm, Logistic, Named, OutsideGraph, Svm]
