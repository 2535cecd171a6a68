"""General classifiers for sea and SAR features: scikit-learn's, and graphs trained elsewhere."""

from collections.abc import Iterable

from edgerad import Classifier, hookimpl


@hookimpl
def register_classifiers() -> Iterable[type[Classifier]]:
    from edgerad_sklearn.classifiers import Cart, KMeansSvm, Logistic, Named, Svm
    from edgerad_sklearn.outside import OutsideGraph

    return [Cart, KMeansSvm, Logistic, Named, OutsideGraph, Svm]
