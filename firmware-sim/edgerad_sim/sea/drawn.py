"""Scenes drawn at random: a sea of any character, with any mixture of what troubles a detector."""

from dataclasses import replace

import numpy as np

from edgerad_sim.sea.scene import Interference, Land, Rain, Receiver, Scene, Sea, Spur, Tremor

_GLASSY_SHARE = 0.2  # of the seas are so calm that they look like lines
_NUISANCE_CHANCE = 0.2  # that a scene has any one nuisance


def random_scene(rng: np.random.Generator, cells: int = 64, seconds: float = 60.0) -> Scene:
    """A scene without targets. What sets in or steps does so within `seconds`."""

    def sometimes() -> bool:
        return rng.random() < _NUISANCE_CHANCE

    uniform, start = rng.uniform, rng.uniform(0, 0.7)
    land = Land(start, start + uniform(0.05, 0.3), uniform(15, 50), uniform(0, 0.2), uniform(0.02, 0.12))
    wind_m_s = rng.choice([-1, 1]) * uniform(2, 6)
    rain = Rain(uniform(0, 0.4), uniform(0.6, 1), uniform(3, 25), wind_m_s, uniform(0.6, 1.5))
    spur = Spur(uniform(-15, 30), uniform(-500, 500), uniform(-3, 3), uniform(0, seconds))
    receiver = Receiver(
        phase_error_deg=uniform(0, 6),
        bits=16,
        cell_offset_counts=uniform(1, 30) if sometimes() else 0,
        offset_steps_counts=(0, complex(*rng.normal(0, 15, 2))) if sometimes() else (0,),
        gain_steps_db=(0, *uniform(-12, 12, 2)) if sometimes() else (0,),
        step_s=uniform(0.1, 0.6) * seconds,
        sidelobe_db=uniform(-45, -20) if sometimes() else None,
        spur=spur if sometimes() else None,
        tremor=Tremor(uniform(0.01, 0.06), uniform(60, 250), uniform(0, 40)) if sometimes() else None,
    )
    return Scene(
        _random_sea(rng),
        cells=cells,
        land=replace(land, drift_hz=uniform(-0.3, 0.3)) if sometimes() else None,
        rain=replace(rain, start_s=uniform(-seconds, seconds)) if sometimes() else None,
        interference=Interference(uniform(700, 3000), 1e-6, uniform(15, 40)) if sometimes() else None,
        receiver=receiver,
    )


def _random_sea(rng: np.random.Generator) -> Sea:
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
    if rng.random() >= _GLASSY_SHARE:
        return sea
    return replace(
        sea,
        spread_m_s=rng.uniform(0.08, 0.2),
        orbital_m_s=rng.uniform(0.02, 0.1),
        spike_share=rng.uniform(0.01, 0.15),
    )
