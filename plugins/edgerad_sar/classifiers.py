"""The classifiers' options. Their offline halves are imported only to train."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from edgerad import Array, Classifier, Fitted, InputError, TrainingSet, option


@dataclass(kw_only=True)
class SvmKsrcFusion(Classifier):
    """An SVM on KPCA features, fused with kernel sparse representation on PCA features."""

    name = "svm-ksrc"
    tasks = ("sar",)

    svm_weight: float = option(0.5, "The SVM's weight; the sparse coder has the rest", minimum=0, maximum=1)
    svm_features: Literal["kpca", "pca"] = option("kpca", "What the SVM is given")
    coder_features: Literal["pca", "kpca"] = option("pca", "What the sparse coder is given")
    components: int = option(120, "Components that PCA and KPCA keep", minimum=2, maximum=1024)
    whitening: float = option(0.5, "From 0, none, to 1, components of equal variance", minimum=0, maximum=1)
    landmarks: int = option(512, "Training chips that span KPCA's kernel space", minimum=8, maximum=8192)
    kpca_gamma: float = option(0.5, "KPCA's RBF gamma, times the chips' variance", minimum=1e-3, maximum=100)
    svm_gamma: float = option(1, "The SVM's RBF gamma, times its input's variance", minimum=1e-3, maximum=100)
    svm_c: float = option(10, "The SVM's cost of a margin error", minimum=1e-3, maximum=1e6)
    coder_gamma: float = option(0.5, "The coder's RBF gamma; 0 gives linear SRC", minimum=0, maximum=20)
    candidates: int = option(24, "The nearest atoms, among which the solver chooses", minimum=1, maximum=256)
    sparsity: int = option(6, "Atoms in a chip's sparse code", minimum=1, maximum=64)

    def fit(self, data: TrainingSet) -> Fitted:
        from edgerad_sar.offline.fusion import SvmKsrc
        from edgerad_sar.offline.graph import graph_of

        rows, truth = _rows_of_every_class(data)
        estimator = SvmKsrc(**self.options(), random_state=data.seed).fit(rows, truth)
        return Fitted(graph_of(estimator.emit_scores, rows.shape[1]), estimator.scores)


def _rows_of_every_class(data: TrainingSet) -> tuple[Array, Array]:
    rows, truth = data.rows()
    counts = np.bincount(truth, minlength=len(data.classes))
    if not counts.all():
        raise InputError(
            f"too few chips of the class {data.classes[counts.argmin()]!r} show anything above the ground; "
            "leave it out, as bare ground is called unknown anyway, or set extractor.min_contrast=0"
        )
    return rows, truth
