"""The classifiers' options. Their offline halves are imported only to train.

Each scores a chip with a column for each class, and a last one for its likeness to the training chips.
"""

from dataclasses import dataclass
from typing import Literal

from edgerad import Classifier, Fitted, TrainingSet, option


@dataclass(kw_only=True)
class Copying(Classifier):
    """A classifier that trains on altered copies of the chips too."""

    tasks = ("sar",)

    mirror: bool = option(True, "Train on mirror images too, as vehicles are nearly symmetric")
    depression_deg: float = option(17, "Of training chips that do not tell theirs", minimum=3, maximum=80)
    window_px: int = option(96, "Side of a copy; keep it at the extractor's", minimum=24, maximum=512)


@dataclass(kw_only=True)
class SvmKsrcFusion(Copying):
    """An SVM on KPCA features, fused with kernel sparse representation on PCA features."""

    name = "svm-ksrc"

    steeper_deg: float = option(
        0, "Train on copies as seen from about this depression too; 0 for none", minimum=0, maximum=75
    )
    svm_weight: float = option(0.5, "The SVM's weight; the sparse coder has the rest", minimum=0, maximum=1)
    svm_features: Literal["kpca", "pca"] = option("kpca", "What the SVM is given")
    coder_features: Literal["pca", "kpca"] = option("pca", "What the sparse coder is given")
    components: int = option(120, "Components that PCA and KPCA keep", minimum=2, maximum=1024)
    whitening: float = option(0.2, "From 0, none, to 1, components of equal variance", minimum=0, maximum=1)
    landmarks: int = option(512, "Training chips that span KPCA's kernel space", minimum=8, maximum=8192)
    kpca_gamma: float = option(0.5, "KPCA's RBF gamma, times the chips' variance", minimum=1e-3, maximum=100)
    svm_gamma: float = option(1, "The SVM's RBF gamma, times its input's variance", minimum=1e-3, maximum=100)
    svm_c: float = option(10, "The SVM's cost of a margin error", minimum=1e-3, maximum=1e6)
    coder_gamma: float = option(0.5, "The coder's RBF gamma; 0 gives linear SRC", minimum=0, maximum=20)
    candidates: int = option(24, "The nearest atoms, among which the solver chooses", minimum=1, maximum=256)
    sparsity: int = option(6, "Atoms in a chip's sparse code", minimum=1, maximum=64)

    def fit(self, data: TrainingSet) -> Fitted:
        from edgerad_sar.offline.fitting import fit_svm_ksrc

        return fit_svm_ksrc(self, data)


@dataclass(kw_only=True)
class VehicleEnsemble(Copying):
    """A small convolutional network and a kernel machine, trained on many altered copies of each chip."""

    name = "vehicle-ensemble"
    needs_extractor = "vehicle-image"

    min_depression_deg: float = option(15, "The shallowest look among the copies", minimum=3, maximum=80)
    max_depression_deg: float = option(50, "The steepest look among the copies", minimum=3, maximum=80)
    effort: float = option(
        1, "Scales the number of copies, and so the training time", minimum=0.01, maximum=8
    )
    channels: int = option(24, "Filters in the network's first layer", minimum=2, maximum=64)
    passes: int = option(4, "The network's passes over the copies", minimum=1, maximum=100)
    components: int = option(128, "Principal components for the kernel machine", minimum=2, maximum=1024)
    centres: int = option(5120, "The most chips that the kernel machine keeps", minimum=16, maximum=16384)
    gamma: float = option(2, "The kernel machine's RBF gamma", minimum=0.1, maximum=20)

    def fit(self, data: TrainingSet) -> Fitted:
        from edgerad_sar.offline.fitting import fit_ensemble

        return fit_ensemble(self, data)
