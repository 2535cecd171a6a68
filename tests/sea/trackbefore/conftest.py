from dataclasses import replace

import numpy as np
import pytest

import edgerad
from edgerad_sim.sea import CONDITIONS, SeaSimulator


@pytest.fixture(scope="session")
def bundled():
    return edgerad.load_model("sea")


@pytest.fixture
def simulate():
    """`simulate(seconds, *targets, **changes)` gives complex (pulse, cell) and the scene."""

    def simulate(seconds, *targets, seed=1, **changes):
        scene = replace(CONDITIONS["moderate"], **{"cells": 16, "targets": targets} | changes)
        return SeaSimulator(scene, seed).read(round(seconds * scene.prf_hz)), scene

    return simulate


@pytest.fixture
def judge(bundled):
    """`judge(samples, radar)` gives the decision's columns, each (window, cell)."""

    def judge(samples, radar, model=bundled, block=None):
        capture, pipeline = edgerad.Capture.from_array(samples, radar), edgerad.Pipeline(model)
        return joined(verdicts for pulses in capture.blocks(block) for verdicts in pipeline.push(pulses))

    judge.joined = joined
    return judge


def joined(verdicts):
    columns = [batch.columns for batch in verdicts]
    return {name: np.concatenate([part[name] for part in columns]) for name in columns[0]}
