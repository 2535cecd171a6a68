import numpy as np
import pytest

from edgerad import Examples, TrainingSet


@pytest.fixture
def blobs():
    """Make a SAR training set whose features are one Gaussian blob for each class."""

    def make(class_count, feature_count=4, rows=120):
        classes = np.arange(rows) % class_count
        features = (
            np.random.default_rng(0).normal(size=(rows, feature_count)) + 5 * np.eye(feature_count)[classes]
        )
        return TrainingSet(
            task="sar",
            classes=["a", "b", "c"][:class_count],
            seed=0,
            feature_names=(),
            examples=[Examples(features.astype(np.float32), classes)],
        )

    return make
