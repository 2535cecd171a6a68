"""False alarms, false tracks and time to track of a sea model, on simulated seas that it was not trained on.

python benchmarks/sea_false_alarms.py [--model sea] [--cells 256] [--minutes 30] [--trials 50]

Each condition runs for --minutes from a cold start, with no masks; the default is 8 hours in all.
The time to track is measured on the condition's own 64 cells.
"""

from dataclasses import replace

import numpy as np
import typer

import edgerad
from edgerad_sea.tracking.tracker import RangeTracker
from edgerad_sim.sea import CONDITIONS, Target, sea_capture

RATES = (0.01, 0.001, 0.0001)
TRACK_WITHIN_S = 5.0


def false_alarms(name, scene, minutes, seed):
    """The share of windows that alarm at each of RATES, and the tracks started at the first."""
    model, *others = (edgerad.load_model(name, pfa=rate) for rate in RATES)
    decisions, tracker = [other.new_decision() for other in others], RangeTracker()
    alarms, windows, tracks = np.zeros(len(RATES)), 0, 0
    for verdicts in edgerad.Pipeline(model).run(sea_capture(scene, 60 * minutes, seed)):
        scores = model.score(verdicts.features)
        columns = [verdicts.columns, *(decision.decide(scores, verdicts.grid) for decision in decisions)]
        alarms += [column["detected"].sum() for column in columns]
        windows += verdicts.grid.valid.sum()
        tracks += sum(event["event"] == "new" for event in tracker.update(verdicts))
    return alarms / windows, tracks


def seconds_to_track(model, scene, seed):
    """For a floating target 5 dB below the clutter that appears in the first half minute."""
    rng = np.random.default_rng(seed)
    target = Target(int(rng.integers(2, 48)), signal_to_clutter_db=-5, start_s=rng.uniform(0, 30))
    scene, tracker = replace(scene, targets=(target,)), RangeTracker()
    for verdicts in edgerad.Pipeline(model).run(sea_capture(scene, target.start_s + 10, seed)):
        for event in tracker.update(verdicts):
            if event["event"] == "new" and abs(event["cell"] - target.cell) <= 1:
                return event["time_s"] + model.expects["window"] / scene.prf_hz - target.start_s
    return np.inf


def main(model: str = "sea", cells: int = 256, minutes: float = 30, trials: int = 50, seed: int = 200):
    loaded = edgerad.load_model(model)
    print(
        "| Condition |",
        *(f"Pf for {rate} |" for rate in RATES),
        "False tracks | Tracked in 5 s | Median, s |",
    )
    for number, (condition, scene) in enumerate(CONDITIONS.items()):
        first = seed + 10_000 * number
        rates, tracks = false_alarms(model, replace(scene, cells=cells), minutes, first)
        delays = np.array([seconds_to_track(loaded, scene, first + 1 + n) for n in range(trials)])
        print(
            f"| {condition} |",
            *(f"{rate:.2g} |" for rate in rates),
            f"{tracks} | {(delays <= TRACK_WITHIN_S).sum()} of {trials} | {np.median(delays):.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    typer.run(main)
