import numpy as np

from edgerad_sea.approximate import exp_in_place, log2, log_in_place


def test_the_logarithm_and_the_exponential_are_near_and_unbiased():
    logs = np.linspace(-79, 79, 100_001, dtype=np.float32)
    for error in log_in_place(np.exp(logs)) - logs, np.log(exp_in_place(logs.copy())) - logs:
        assert np.abs(error).max() < 0.04
        assert abs(error.mean()) < 0.001


def test_the_fine_logarithm_keeps_its_bound():
    values = np.geomspace(1e-37, 1e37, 1_000_001).astype(np.float32)
    assert np.abs(log2(values) - np.log2(values, dtype=float)).max() < 1.2e-4
