"""Draws docs/images/sea-curves.png: Pd against strength and against speed, on the simulated moderate sea.

python benchmarks/sea_curves.py

The bundled `sea` runs as it is. The paper's detector and the CFAR are first trained on this same sea, with
labelled targets. All three use their own thresholds for Pf 0.01.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import edgerad
from edgerad_sim.sea import CONDITIONS, SeaSimulator, Target

PICTURE = Path(__file__).parents[1] / "docs" / "images" / "sea-curves.png"
SEA = CONDITIONS["moderate"]
SECONDS, START_S, SEEDS = 30, 5, range(900, 904)
LEVELS_DB = np.arange(-35, 16, 2.5)
SPEEDS_M_S = np.arange(-20, 20.1, 0.5)
SPEED_LEVEL_DB = -12


def capture(targets, seconds, seed):
    scene = replace(SEA, targets=targets)
    samples = SeaSimulator(scene, seed).read(round(seconds * scene.prf_hz))
    return edgerad.Capture.from_array(samples, scene.radar, scene.spans(len(samples)))


def detectors():
    labelled = [capture((Target(10, -5), Target(30, 0), Target(50, 5)), 60, seed=1)]
    return {
        "sea": edgerad.load_model("sea"),
        "dml-eocsvm": edgerad.train("dml-eocsvm", labelled),
        "ca-cfar": edgerad.train("dml-eocsvm", labelled, classifier="ca-cfar"),
    }


def rates(models, level_db, speed_m_s):
    """(model, Pd or Pf), from the moment that the targets appear. Slow ones are flown three at a time."""
    first_cells = (14, 32, 50) if abs(speed_m_s) <= 3 else (32 - 20 * np.sign(speed_m_s),)
    targets = tuple(Target(cell, level_db, speed_m_s, START_S) for cell in first_cells)
    found = []
    for seed in SEEDS:
        data = capture(targets, SECONDS, seed)
        for model in models.values():
            batches = list(edgerad.Pipeline(model).run(data))
            detected = np.concatenate([batch.columns["detected"] for batch in batches])
            truth = np.concatenate([data.truth(batch.grid) for batch in batches])
            found.append(
                [detected[truth == edgerad.TARGET].mean(), detected[truth == edgerad.CLUTTER].mean()]
            )
    return np.reshape(found, (len(SEEDS), len(models), 2)).mean(axis=0)


def main():
    models = detectors()
    figure = Figure(figsize=(11, 7.5), layout="constrained")
    axes = figure.subplot_mosaic("AB;CC", sharey=True)
    strength = "Signal to clutter, dB"
    panels = [
        ("Floating", strength, LEVELS_DB, [(level, 0) for level in LEVELS_DB]),
        ("Opening at 3 m/s", strength, LEVELS_DB, [(level, 3) for level in LEVELS_DB]),
        (f"At {SPEED_LEVEL_DB} dB", "Range rate, m/s", SPEEDS_M_S, [(SPEED_LEVEL_DB, v) for v in SPEEDS_M_S]),
    ]
    for panel, (title, label, steps, cases) in zip(axes.values(), panels, strict=True):
        found = np.array([rates(models, *case) for case in cases])
        for name, (pd, pf) in zip(models, found.transpose(1, 2, 0), strict=True):
            panel.plot(steps, pd, marker=".", label=f"{name}, Pf {pf.mean():.3f}")
            print(title, name, dict(zip(steps.tolist(), pd.round(2).tolist(), strict=True)))
        panel.set(title=title, xlabel=label, ylabel="Pd", ylim=(0, 1.02))
        panel.grid(alpha=0.3)
        panel.legend(loc="upper center", bbox_to_anchor=(0.5, -0.18), ncols=3, frameon=False, fontsize=9)
    wrap_m_s = SEA.prf_hz / 2 / SEA.hz_per_m_s
    for speed_m_s in -wrap_m_s, wrap_m_s:
        axes["C"].axvline(speed_m_s, color="grey", linestyle=":")
        axes["C"].text(speed_m_s, 0.5, "Doppler wraps", rotation=90, ha="right", va="center", color="grey")
    figure.savefig(PICTURE, dpi=90)


if __name__ == "__main__":
    main()
