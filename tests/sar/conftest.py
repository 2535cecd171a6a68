import numpy as np
import pytest

import edgerad
from edgerad_sar.extractor import VehicleImage
from edgerad_sim.sar import VEHICLES, sar_chips

LABELS = tuple(VEHICLES)[:3]


@pytest.fixture(scope="session")
def training():
    """(chip, label) pairs of three simulated vehicles."""
    return [(look.chip, look.label) for look in sar_chips(40, 1, labels=LABELS)]


@pytest.fixture(scope="session")
def unseen():
    return [(look.chip, look.label) for look in sar_chips(15, 2, labels=LABELS)]


@pytest.fixture(scope="session")
def small_images(training, unseen):
    """Features and classes to fit, then to test."""
    extractor, arrays = VehicleImage(samples=16, step_px=4, smoothing_px=2), []
    for pairs in (training, unseen):
        chips, labels = zip(*pairs, strict=True)
        arrays += [extractor.extract(chips), np.unique(labels, return_inverse=True)[1]]
    return arrays


@pytest.fixture(scope="session")
def quick():
    """Settings that make each recipe train in a second or two."""
    small = {"extractor.samples": 20, "extractor.step_px": 3.2, "extractor.smoothing_px": 1.6}
    ensemble = {
        "classifier.effort": 0.06,
        "classifier.channels": 4,
        "classifier.passes": 4,
        "classifier.components": 48,
    }
    fusion = {"classifier.landmarks": 96, "classifier.components": 40}
    return lambda recipe: small | (ensemble if recipe == "sar" else fusion)


@pytest.fixture(scope="session", params=["svm-ksrc", "sar"])
def model_path(request, training, quick, tmp_path_factory):
    path = tmp_path_factory.mktemp("sar") / "model.onnx"
    edgerad.train(request.param, training, path, settings=quick(request.param))
    return path
