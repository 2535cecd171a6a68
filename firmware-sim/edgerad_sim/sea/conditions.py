"""Named scenes without targets: sea states, and things that trouble a detector."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from edgerad import UsageError
from edgerad_sim.sea.scene import Interference, Land, Rain, Receiver, Scene, Sea, Spur, Target, Tremor

_MODERATE = Sea()
_CALM = Sea(
    clutter_to_noise_db=12,
    drift_m_s=-0.3,
    spread_m_s=0.33,
    orbital_m_s=0.18,
    wave_period_s=9.2,
    texture_s=1.6,
    spike_share=0.35,
    spike_duty=0.04,
    spike_s=1.2,
    spike_speed_m_s=-0.15,
)
_ROUGH = Sea(
    clutter_to_noise_db=23,
    drift_m_s=0.55,
    spread_m_s=0.38,
    orbital_m_s=0.3,
    wave_period_s=7.8,
    texture_s=0.6,
    spike_share=0.5,
    spike_duty=0.06,
    spike_s=0.6,
    spike_spread_m_s=0.38,
)
# Vertical polarisation sees the ripples more than the spikes.
_HIGH = Sea(
    clutter_to_noise_db=30,
    drift_m_s=1.3,
    spread_m_s=0.6,
    orbital_m_s=0.65,
    wave_period_s=6.9,
    swell_share=0.6,
    texture_db=2.6,
    texture_s=1.2,
    spike_share=0.06,
    spike_duty=0.15,
    spike_speed_m_s=0.5,
    spike_spread_m_s=0.7,
)
# So narrow in Doppler that it looks like a line.
_GLASSY = Sea(
    clutter_to_noise_db=30,
    drift_m_s=0.4,
    spread_m_s=0.12,
    orbital_m_s=0.04,
    texture_db=3.5,
    texture_s=1.5,
    spike_share=0.03,
    spike_spread_m_s=0.3,
)

CONDITIONS: dict[str, Scene] = {
    "calm": Scene(_CALM),
    "moderate": Scene(_MODERATE),
    "rough": Scene(_ROUGH),
    "high": Scene(_HIGH),
    "land": Scene(land=Land()),
    "rain": Scene(rain=Rain()),
    "falloff": Scene(replace(_MODERATE, clutter_to_noise_db=32, falloff_exponent=3), range_start_m=150),
    "interference": Scene(interference=Interference()),
    "rising": Scene(replace(_MODERATE, clutter_to_noise_db=12, rise_db=15)),
    "clipping": Scene(_ROUGH, receiver=Receiver(noise_counts=1.5, bits=8)),
    "glassy": Scene(_GLASSY, receiver=Receiver(tremor=Tremor())),
    "squall": Scene(rain=Rain(start=0, end=1, start_s=20)),
    "gain": Scene(receiver=Receiver(gain_steps_db=(0, 9, -6, 3), step_s=7)),
    "offsets": Scene(receiver=Receiver(cell_offset_counts=16, offset_steps_counts=(0, 12 + 5j), step_s=25)),
    "spur": Scene(receiver=Receiver(spur=Spur())),
    "sidelobes": Scene(receiver=Receiver(sidelobe_db=-22.3)),
}


def named_scene(condition: str, targets: Sequence[str] | None = None, **changes: Any) -> Scene:
    """A condition with targets as the command line gives them. By default one floats and one approaches."""
    if condition not in CONDITIONS:
        raise UsageError(f"there is no condition {condition!r}; choose from: {', '.join(CONDITIONS)}")
    scene = replace(CONDITIONS[condition], **changes)
    if targets is None:
        return replace(scene, targets=(Target(scene.cells // 4), Target(scene.cells - 1, -5, -3)))
    return replace(scene, targets=tuple(_parse_target(text, scene) for text in targets))


def _parse_target(text: str, scene: Scene) -> Target:
    try:
        numbers = [float(word) for word in text.split(",")]
    except ValueError:
        numbers = []
    if not 1 <= len(numbers) <= 6 or not all(map(math.isfinite, numbers)):
        raise UsageError(
            f"{text!r} is no target; write CELL[,DB[,M/S[,FROM[,TO[,LENGTH]]]]], such as 20,-5,3"
        )
    target = Target(*numbers)
    if not 0 <= target.cell <= scene.cells - 1:
        raise UsageError(f"the target {text} is out of range; give a cell from 0 to {scene.cells - 1}")
    return target
