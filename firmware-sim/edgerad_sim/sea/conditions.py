"""Named scenes without targets: sea states, and things that trouble a detector."""

from dataclasses import replace

from edgerad_sim.sea.scene import Interference, Land, Rain, Receiver, Scene, Sea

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
}
