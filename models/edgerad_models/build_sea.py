"""Trains the bundled `sea` model on simulated seas of random character, without targets.

Land, rain, the radar's own faults, fall-off and a rising sea are left out, so that they can test it.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np

import edgerad
from edgerad_sim.sea import Receiver, Scene, Sea, SeaSimulator

_SCENES, _CELLS, _PULSES = 48, 16, 36_864
_GLASSY_SHARE = 0.2  # of the seas are so calm that they look like lines


def random_scene(rng: np.random.Generator) -> Scene:
    sea = Sea(
        clutter_to_noise_db=rng.uniform(8, 32),
        drift_m_s=rng.uniform(-1.4, 1.4),
        spread_m_s=rng.uniform(0.15, 0.55),
        orbital_m_s=rng.uniform(0.12, 0.6),
        wave_period_s=rng.uniform(5, 11),
        swell_share=rng.uniform(0.3, 0.7),
        texture_db=rng.uniform(2, 6.5),
        texture_s=rng.uniform(0.4, 2),
        spike_share=rng.uniform(0.05, 0.7),
        spike_duty=rng.uniform(0.02, 0.15),
        spike_s=rng.uniform(0.4, 1.5),
        spike_speed_m_s=rng.uniform(-0.6, 0.6),
        spike_spread_m_s=rng.uniform(0.08, 0.5),
    )
    if rng.random() < _GLASSY_SHARE:
        sea = replace(
            sea,
            spread_m_s=rng.uniform(0.08, 0.2),
            orbital_m_s=rng.uniform(0.02, 0.1),
            spike_share=rng.uniform(0.01, 0.15),
        )
    receiver = Receiver(phase_error_deg=rng.uniform(0, 6))
    return Scene(sea, cells=_CELLS, receiver=receiver)


def build(path: Path) -> None:
    rng = np.random.default_rng(0)
    captures = []
    for number in range(_SCENES):
        scene = random_scene(rng)
        samples = SeaSimulator(scene, seed=5000 + number).read(_PULSES)
        captures.append(edgerad.Capture.from_array(samples, scene.radar, name=f"simulated-sea-{number}"))
    # These seas hold no target, so whatever looks like one is the clutter most worth learning.
    settings = {"classifier.examples": 100_000, "classifier.leave_out_lines": False}
    edgerad.train("sea", captures, path, settings=settings)
