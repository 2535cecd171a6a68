"""The tracker's cost, and how well it follows simulated targets behind the bundled sea model."""

from dataclasses import replace

import numpy as np
from timing import cpu_s

import edgerad
from edgerad_sea.tracking.tracker import RangeTracker
from edgerad_sim.sea import CONDITIONS, Target, sea_capture

SECONDS, SETTLED_S, SEEDS = 30, 5, range(1510, 1515)


def cost(targets, cells=4096, windows=500):
    """Fed one window at a time, as a live stream feeds it, with 1% of the other cells detected."""
    detected, sound = np.random.default_rng(0).random((windows, 1, cells)) < 0.01, np.zeros((1, cells))
    confirmed = np.isin(np.arange(cells), 20 + 40 * np.arange(targets))[None]
    columns = dict.fromkeys(("score", "doppler_m_s", "strength_db"), sound) | {"confirmed": confirmed}
    radar = edgerad.Radar(1000.0, 9.4e9, range_step_m=15.0)
    grids = (edgerad.WindowGrid(radar, 128 * window, 128, 128, sound, sound) for window in range(windows))
    batches = [
        edgerad.WindowVerdicts("", columns | {"detected": row | confirmed}, sound, grid)
        for row, grid in zip(detected, grids, strict=True)
    ]
    window_us = 1e6 * cpu_s(list, map(RangeTracker().update, batches), turns=1) / windows
    return {"targets": targets, "us_a_window": round(window_us)}


def following(rate_m_s, level_db):
    target = Target(cell=24 - rate_m_s, signal_to_clutter_db=level_db, range_rate_m_s=rate_m_s)
    scene = replace(CONDITIONS["moderate"], cells=48, targets=(target,))
    trials = [list(edgerad.infer("sea", sea_capture(scene, SECONDS, seed), tracker={})) for seed in SEEDS]
    known_s = [next(e["age_s"] for e in events if e["range_rate_m_s"] is not None) for events in trials]
    settled = [event for events in trials for event in events if event["age_s"] >= SETTLED_S]
    found = np.array([(e["time_s"], e["range_m"], e["range_rate_m_s"]) for e in settled], float)
    true_m = scene.radar.range_m(scene.position(target, found[:, 0] * scene.prf_hz + 64))  # mid-window
    return {
        "rate_m_s": rate_m_s,
        "level_db": level_db,
        "tracks_in_each_trial": [len({event["track"] for event in events}) for events in trials],
        "rate_known_s": float(np.median(known_s)),
        "range_rms_m": float(np.sqrt(np.mean((found[:, 1] - true_m) ** 2))),
        "rate_rms_m_s": float(np.sqrt(np.mean((found[:, 2] - rate_m_s) ** 2))),
    }


if __name__ == "__main__":
    print(edgerad.Table("CPU time at 4,096 cells", [cost(targets) for targets in (0, 10, 100)]).text())
    rows = [following(rate_m_s, -5) for rate_m_s in (0, 1, -6, 12, -20)]
    print(edgerad.Table(f"One target in a moderate sea, for {SECONDS} s in 15 m cells", rows).text())
