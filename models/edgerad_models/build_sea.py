"""Trains the bundled `sea` model on simulated seas and nuisances, drawn at random, without targets."""

from pathlib import Path

import numpy as np

import edgerad
from edgerad_sim.sea import SeaSimulator, random_scene

_SCENES, _CELLS, _PULSES = 48, 16, 36_864


def build(path: Path) -> None:
    rng = np.random.default_rng(0)
    captures = []
    for number in range(_SCENES):
        scene = random_scene(rng, _CELLS, _PULSES / 1000)
        samples = SeaSimulator(scene, seed=5000 + number).read(_PULSES)
        captures.append(edgerad.Capture.from_array(samples, scene.radar, name=f"simulated-sea-{number}"))
    # These seas hold no target, so whatever looks like one is the clutter most worth learning.
    settings = {"classifier.examples": 100_000, "classifier.leave_out_lines": False}
    edgerad.train("sea", captures, path, settings=settings)
