"""The paper's classifier, and the comparisons that differ from it in one part."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from edgerad import Classifier, Diagnostics, Fitted, TrainingSet, UsageError, option

DOMAINS = {"time": ("RAA", "RPH", "TEM"), "frequency": ("RDPH", "RVE", "SOFE")}
PAIRS = (("RAA", "RPH"), ("RVE", "SOFE"), ("TEM", "RDPH"))


@dataclass(kw_only=True)
class OneClass(Classifier):
    """A single one-class SVM on all the features. It learns from clutter alone."""

    name = "ocsvm"
    tasks = ("sea",)

    nu: float = option(0.02, "The share of clutter left outside a machine", minimum=1e-4, maximum=0.9)
    bandwidth: float = option(2.0, "The kernel's sigma over the clutter's spread", minimum=0.2, maximum=100)
    max_samples: int = option(1500, "Clutter windows drawn to fit the machines", minimum=50, maximum=50_000)

    def fit(self, data: TrainingSet) -> Fitted:
        from edgerad_sea.paper.offline import EnsembleOneClassSVM
        from edgerad_sea.paper.offline.fitting import fit_detector

        ensemble = EnsembleOneClassSVM(
            self._clusters(), self.nu, self.bandwidth, max_samples=self.max_samples, random_state=data.seed
        )
        return fit_detector(data, self._columns(data), self._fusion(data), ensemble)

    def diagnostics(self) -> Diagnostics:
        return Diagnostics(output="fused", output_title="Features before and after fusion")

    def _clusters(self) -> int:
        return 1

    def _columns(self, data: TrainingSet) -> list[int]:
        return list(range(data.sequences[0].values.shape[-1]))

    def _fusion(self, data: TrainingSet) -> Any:
        return None


@dataclass(kw_only=True)
class Ensemble(OneClass):
    """EOCSVM on all the features, unfused. It learns from clutter alone."""

    name = "eocsvm"

    clusters: int = option(3, "K, the number of machines", minimum=1, maximum=32)

    def _clusters(self) -> int:
        return self.clusters


@dataclass(kw_only=True)
class PrincipalComponents(Ensemble):
    """EOCSVM on features fused by principal component analysis. It needs no labelled target."""

    name = "pca"

    components: int = option(3, "Outputs of the fusion", minimum=1, maximum=1024)

    def _fusion(self, data: TrainingSet) -> Any:
        from sklearn.decomposition import PCA

        return PCA(min(self.components, len(self._columns(data))), svd_solver="covariance_eigh")


@dataclass(kw_only=True)
class MahalanobisMetric(Ensemble):
    """EOCSVM under a full Mahalanobis metric, learned over all the features at once."""

    name = "mdml"

    same_limit: float = option(390.0, "Squared distance to keep one class within", minimum=0, maximum=1e6)
    mixed_limit: float = option(410.0, "Squared distance to keep two classes apart", minimum=1, maximum=1e6)
    regularisation: float = option(0.3, "Lambda, the weight of the norm", minimum=0, maximum=1e3)
    learning_rate: float = option(0.01, "The first step of the descent", minimum=1e-9, maximum=1e3)
    iterations: int = option(500, "The most steps of the descent", minimum=1, maximum=100_000)
    tolerance: float = option(0.001, "The change in loss that ends the descent", minimum=0, maximum=1e3)

    def _fusion(self, data: TrainingSet) -> Any:
        from edgerad_sea.paper.offline import MetricProjection

        return MetricProjection(
            rank=None,
            same_limit=self.same_limit,
            mixed_limit=self.mixed_limit,
            regularisation=self.regularisation,
            learning_rate=self.learning_rate,
            max_iter=self.iterations,
            tol=self.tolerance,
            random_state=data.seed,
        )


@dataclass(kw_only=True)
class DmlEocsvm(MahalanobisMetric):
    """The paper's method: EOCSVM on pairs of features fused by metric learning."""

    name = "dml-eocsvm"

    features: Literal["fused", "time", "frequency"] = option("fused", "All six fused, or one domain's three")
    groups: tuple[tuple[str, ...], ...] = option(PAIRS, "The features that are projected together")
    rank: int = option(1, "Outputs of each group", minimum=1, maximum=1024)

    def diagnostics(self) -> Diagnostics:
        domains: dict[str, Any] = {f"{domain} only": {"features": domain} for domain in DOMAINS}
        domains["fused"] = {}
        return replace(
            super().diagnostics(), variants=domains, variants_title="Feature domains", groups=self.groups
        )

    def _columns(self, data: TrainingSet) -> list[int]:
        return super()._columns(data) if self.features == "fused" else _find(DOMAINS[self.features], data)

    def _fusion(self, data: TrainingSet) -> Any:
        if self.features != "fused":
            return None
        if not self.groups or not all(self.groups):
            raise UsageError('option groups names no feature; give lists such as [["RAA", "RPH"]]')
        if [*map(tuple, self.groups)] == [*PAIRS] and not {*sum(PAIRS, ())} <= {*data.feature_names}:
            columns = self._columns(data)  # another extractor's, which are paired in their order
            groups = [columns[start : start + 2] for start in columns[::2]]
        else:
            groups = [_find(group, data) for group in self.groups]
        return super()._fusion(data).set_params(groups=groups, rank=self.rank)


def _find(names: Sequence[str], data: TrainingSet) -> list[int]:
    for name in names:
        if name not in data.feature_names:
            raise UsageError(
                f"the extractor gives no feature named {name}; use the extractor six-features, "
                "name its own features in the option groups, or use --classifier mdml"
            )
    return [data.feature_names.index(name) for name in names]
