"""The bundled `sea` on simulated radars of other carriers and PRFs, with and without bursts.

python benchmarks/rates.py

Each radar sees 24 cells of a moderate sea for 20 s. After 6 s a boat comes, as strong as the sea, at 3 m/s.
"""

import logging
from dataclasses import replace

import numpy as np

import edgerad
from edgerad_sim.sea import CONDITIONS, Target, sea_capture

SECONDS, START_S, SPEED_M_S = 20, 6, 3.0
RADARS = [(ghz, prf_hz, None) for ghz in (1, 9.4, 24, 77) for prf_hz in (250, 2000, 10_000, 50_000)]
RADARS += [(9.4, 2000, (200, 500)), (24, 4000, (64, 200)), (60, 10_000, (16, 500)), (77, 20_000, (255, 2000))]


def captured(scene, burst):
    """`burst` is the pulses that are sent, of each so many."""
    capture = sea_capture(scene, SECONDS, seed=1)
    if burst is None:
        return capture
    iq = np.concatenate([block.iq[: burst[0]] for block in capture.blocks(burst[1])])
    radar = replace(scene.radar, burst_pulses=burst[0], burst_period_s=burst[1] / scene.prf_hz)
    return edgerad.Capture.from_array(iq, radar)


def row(ghz, prf_hz, burst):
    boat = Target(8, 0, SPEED_M_S, START_S)
    scene = replace(CONDITIONS["moderate"], cells=24, carrier_hz=ghz * 1e9, prf_hz=prf_hz, targets=(boat,))
    starts = [e for e in edgerad.infer("sea", captured(scene, burst), tracker={}) if e["event"] == "new"]
    own = [
        event["time_s"] - START_S
        for event in starts
        if event["time_s"] > START_S - 1 and abs(event["cell"] - 8 - (event["time_s"] - START_S) / 5) <= 2
    ]
    bursts, delay = "{} of {}".format(*burst) if burst else "", f"{max(own[0], 0):.1f}" if own else "never"
    speed = f"{scene.radar.max_speed_m_s:.3g}"
    return f"| {ghz} | {prf_hz:,} | {bursts} | {speed} | {delay} | {len(starts) - bool(own)} |"


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    print("| GHz | PRF, Hz | Pulses sent | Aliases past, m/s | Tracked after, s | False tracks |")
    for radar in RADARS:
        print(row(*radar), flush=True)
