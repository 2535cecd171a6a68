import numpy as np
import pytest

import edgerad
import toys
from edgerad import Windows
from edgerad.offline import check_plugin
from edgerad_sea.classical import CellAveraging, NormalisedMatchedFilter

# Each sample is repeated with its sign turned in another cell, so that the DC offset is exactly zero.
HALF = np.random.default_rng(0).normal(size=(32, 3, 2)) * [[1], [2], [5]]
IQ = np.concatenate([HALF, -HALF], axis=1).astype(np.float32)
PULSES = IQ[..., 0] + 1j * IQ[..., 1]
FRAMES = Windows(toys.RADAR, 0, 32, 32, np.zeros((1, 6), np.uint8), np.zeros((1, 6)), IQ)


def test_ca_cfar_follows_its_formula():
    power = np.mean(np.abs(PULSES) ** 2, axis=0)
    found = CellAveraging(guard_cells=0).extract(FRAMES)[0, :, 0]
    np.testing.assert_allclose(np.exp(found), power / ((power.sum() - power) / 5), rtol=1e-4)


def test_anmf_follows_its_matrix_formula():
    tapered = PULSES * np.hanning(34)[1:-1, None]
    x, references = tapered[:, 0], tapered[:, 1:] / np.linalg.norm(tapered[:, 1:], axis=0)
    shifted = np.concatenate([np.roll(references, shift, axis=0) for shift in range(32)], axis=1)
    inverse = np.linalg.inv(shifted @ shifted.conj().T)
    steering = np.exp(2j * np.pi * np.outer(np.arange(32), np.arange(32)) / 32)
    best = max(
        abs(p.conj() @ inverse @ x) ** 2 / (p.conj() @ inverse @ p * (x.conj() @ inverse @ x)).real
        for p in steering
    )
    found = NormalisedMatchedFilter(guard_cells=0).extract(FRAMES)[0, 0, 0]
    assert found == pytest.approx(np.log(best / (1 - best)), abs=1e-3)


@pytest.mark.parametrize("name", ["ca-cfar", "anmf"])
def test_the_references_keep_every_contract_and_find_a_target(name):
    check_plugin("dml-eocsvm", classifier=name)
    model = edgerad.train("dml-eocsvm", [toys.capture()], classifier=name)
    cells = [record["cell"] for record in edgerad.infer(model, toys.capture(target=3, seed=1))]
    assert cells.count(3) == 32 and len(cells) < 40
