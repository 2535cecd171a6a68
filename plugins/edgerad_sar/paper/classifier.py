"""The options of the paper's classifier. Its offline half is imported only to train."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from edgerad import Array, ChipSet, Fitted, option
from edgerad_sar.copying import Copying

STEEPER_SPREAD_DEG = 8  # steeper copies are seen from this far either side of `steeper_deg`


@dataclass(kw_only=True)
class SvmKsrcFusion(Copying):
    """An SVM on KPCA features, fused with kernel sparse representation on PCA features."""

    name = "svm-ksrc"

    steeper_deg: float = option(
        0, "Train on copies as seen from about this depression too; 0 for none", minimum=0, maximum=75
    )
    decoys: int = option(0, "Resized or turned copies of each chip, learnt as unknown", minimum=0, maximum=16)
    svm_weight: float = option(0.5, "The SVM's weight; the sparse coder has the rest", minimum=0, maximum=1)
    svm_features: Literal["kpca", "pca"] = option("kpca", "What the SVM is given")
    coder_features: Literal["pca", "kpca"] = option("pca", "What the sparse coder is given")
    components: int = option(120, "Components that PCA and KPCA keep", minimum=2, maximum=1024)
    whitening: float = option(0.1, "From 0, none, to 1, components of equal variance", minimum=0, maximum=1)
    landmarks: int = option(512, "Training chips that span KPCA's kernel space", minimum=8, maximum=8192)
    kpca_gamma: float = option(0.15, "KPCA's RBF gamma, times the chips' variance", minimum=1e-3, maximum=100)
    svm_gamma: float = option(3, "The SVM's RBF gamma, times its input's variance", minimum=1e-3, maximum=100)
    svm_c: float = option(10, "The SVM's cost of a margin error", minimum=1e-3, maximum=1e6)
    coder_gamma: float = option(0.5, "The coder's RBF gamma; 0 gives linear SRC", minimum=0, maximum=20)
    candidates: int = option(24, "The nearest atoms, among which the solver chooses", minimum=1, maximum=256)
    sparsity: int = option(6, "Atoms in a chip's sparse code", minimum=1, maximum=64)

    def fit(self, data: ChipSet) -> Fitted:
        from edgerad_sar.paper.offline.fusion import SvmKsrc
        from edgerad_sar.paper.offline.guard import Guarded
        from edgerad_sar.training.copies import Changes
        from edgerad_sar.training.fitting import NO_CLASS, Estimator, cross_fitted, training_rows

        # Each parameter is the option of its name, except `random_state`, which is the seed.
        parameters: dict[str, Any] = {name: getattr(self, name, data.seed) for name in SvmKsrc().get_params()}
        if self.steeper_deg:
            span_deg = (self.steeper_deg - STEEPER_SPREAD_DEG, self.steeper_deg + STEEPER_SPREAD_DEG)
            changes = Changes(depression=1, depressions_deg=span_deg, unstated=0.5, layover=0.5, deck=0.5)
        else:  # only the guard sees these copies, so that it takes no steep look for a decoy
            changes = Changes(depression=1, layover=0.5, hidden_px=10, deck=0.5)
        count = (1 + self.mirror) * bool(self.steeper_deg or self.decoys)
        rows = training_rows(data, self, changes, count, self.decoys)
        for_fusion = rows.truth != NO_CLASS if self.steeper_deg else ~rows.copied

        def fit(usable: Array) -> Estimator:
            vehicles = rows.where(usable[for_fusion[usable]])
            return SvmKsrc(**parameters).fit(vehicles.features, vehicles.truth)

        # The folds have no guard. It penalises held-out aspects, which would lower the unknown threshold.
        fusion = fit(np.arange(len(rows.truth)))
        return cross_fitted(Guarded(fusion, rows, data.seed) if self.decoys else fusion, rows, fit, math.inf)
