"""The tracker's cost, and how well it follows simulated targets behind the bundled sea model."""

from dataclasses import replace

import numpy as np
from timing import cpu_s

import edgerad
from edgerad_sea.tracking.tracker import RangeTracker
from edgerad_sim.sea import CONDITIONS, Target, sea_capture

SECONDS, SETTLED_S, SEEDS = 30, 10, range(510, 515)


def cost(targets, confirming, cells=4096, windows=500):
    """Fed one window at a time, as a live stream feeds it, with 1% of the other cells detected."""
    detected = np.random.default_rng(0).random((windows, 1, cells)) < 0.01
    confirmed = np.zeros((1, cells), bool)
    confirmed[0, 20 : 20 + 40 * targets : 40] = True
    radar, sound = edgerad.Radar(1000.0, range_step_m=15.0), np.zeros((1, cells), np.uint8)
    batches = [
        edgerad.WindowVerdicts(
            "",
            {"detected": row | confirmed, "score": np.ones((1, cells))}
            | ({"confirmed": confirmed} if confirming else {}),
            sound,
            edgerad.WindowGrid(radar, 128 * window, 128, 128, sound, sound),
        )
        for window, row in enumerate(detected)
    ]
    window_us = 1e6 * cpu_s(list, map(RangeTracker().update, batches), turns=1) / windows
    return {
        "targets": targets,
        "confirmed_by": "model" if confirming else "M of N",
        "us_a_window": round(window_us),
    }


def following(model, rate_m_s, level_db):
    counts, range_errors, rate_errors = [], [], []
    for seed in SEEDS:
        target = Target(cell=24 - rate_m_s, signal_to_clutter_db=level_db, range_rate_m_s=rate_m_s)
        scene, tracker = replace(CONDITIONS["moderate"], cells=48, targets=(target,)), RangeTracker()
        batches = edgerad.Pipeline(model).run(sea_capture(scene, SECONDS, seed))
        events = [event for verdicts in batches for event in tracker.update(verdicts)]
        counts.append(len({event["track"] for event in events}))
        for event in events:
            if event["age_s"] >= SETTLED_S:
                middle = np.array([event["time_s"] * scene.prf_hz + model.expects["window"] / 2])
                range_errors.append(event["range_m"] - scene.radar.range_m(scene.position(target, middle))[0])
                rate_errors.append(event["range_rate_m_s"] - rate_m_s)
    return {
        "rate_m_s": rate_m_s,
        "level_db": level_db,
        "tracks_in_each_trial": counts,
        "range_rms_m": float(np.sqrt(np.mean(np.square(range_errors)))),
        "rate_rms_m_s": float(np.sqrt(np.mean(np.square(rate_errors)))),
    }


if __name__ == "__main__":
    costs = [cost(targets, confirming) for targets in (0, 10, 100) for confirming in (True, False)]
    print(edgerad.Table("CPU time at 4,096 cells", costs).text())
    sea = edgerad.load_model("sea")
    rows = [following(sea, rate, level) for rate in (0, 1, -6, 12, -20) for level in (-5, 10)]
    print(edgerad.Table(f"One target in a moderate sea, for {SECONDS} s in 15 m cells", rows).text())
