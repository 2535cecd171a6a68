"""Classifiers that are one scikit-learn estimator. At sea their defaults are the paper's (section 4.4)."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, Literal

from edgerad import Classifier, Fitted, TrainingSet, option


@dataclass(kw_only=True)
class Estimator(Classifier):
    """What they share: reduce wide features, scale them, fit and export."""

    tasks = ("sea", "sar")

    components: int = option(
        64, "Features are reduced to this many by PCA where there are more", minimum=1, maximum=2**24
    )
    scaling: Literal["standard", "min-max", "none"] = option("standard", "How each feature is scaled")
    max_per_class: int = option(10_000, "Examples drawn from each class", minimum=10, maximum=10**8)

    def fit(self, data: TrainingSet) -> Fitted:
        from edgerad_sklearn.offline.fitting import fit_estimator

        estimator = self.estimator_for(data)
        return fit_estimator(estimator, data, self.components, self.scaling, self.max_per_class)

    @abstractmethod
    def estimator_for(self, data: TrainingSet) -> Any:
        """An estimator that is not yet fitted."""


@dataclass(kw_only=True)
class Cart(Estimator):
    """A decision tree, split by the Gini index."""

    name = "cart"

    depth: int | None = option(None, "The most levels: 3 at sea, no limit for SAR", minimum=1, maximum=64)
    leaf: int = option(7, "The fewest examples in a leaf", minimum=1, maximum=10**6)

    def estimator_for(self, data: TrainingSet) -> Any:
        from sklearn.tree import DecisionTreeClassifier

        depth = self.depth or (3 if data.one_score else None)
        return DecisionTreeClassifier(max_depth=depth, min_samples_leaf=self.leaf)


@dataclass(kw_only=True)
class Logistic(Estimator):
    """Logistic regression."""

    name = "logistic"

    penalty: float = option(1.0, "C: higher fits the examples more closely", minimum=1e-9, maximum=1e9)

    def estimator_for(self, data: TrainingSet) -> Any:
        from sklearn.linear_model import LogisticRegression

        return LogisticRegression(C=self.penalty, max_iter=1000)


@dataclass(kw_only=True)
class Svm(Estimator):
    """A support vector machine with a Gaussian kernel."""

    name = "svm"

    penalty: float | None = option(
        None, "The cost C of a margin error: 0.01 at sea, 10 for SAR", minimum=1e-9, maximum=1e6
    )
    gamma: float = option(1.0, "The kernel's gamma times the total variance", minimum=1e-6, maximum=1e6)

    def estimator_for(self, data: TrainingSet) -> Any:
        from edgerad_sklearn.offline import ClusteredSVM

        return ClusteredSVM(1, self.penalty or (0.01 if data.one_score else 10.0), self.gamma)


@dataclass(kw_only=True)
class KMeansSvm(Svm):
    """One SVM against each K-means cluster of the clutter, or of the other classes."""

    name = "kmeans-svm"

    clusters: int = option(3, "The number of K-means clusters", minimum=1, maximum=32)

    def estimator_for(self, data: TrainingSet) -> Any:
        return super().estimator_for(data).set_params(n_clusters=self.clusters)


@dataclass(kw_only=True)
class Named(Estimator):
    """Any scikit-learn classifier that skl2onnx converts."""

    name = "sklearn"

    estimator: str = option("RandomForestClassifier", "The name of a scikit-learn classifier")
    parameters: dict[str, Any] = option({}, "Its parameters; a table with `estimator` in it is nested")  # noqa: RUF009

    def estimator_for(self, data: TrainingSet) -> Any:
        from edgerad_sklearn.offline.named import build_estimator

        return build_estimator(self.estimator, self.parameters)
