"""The demo of scenes: a watched folder, the real runtime, and its answers beside the truth."""

import tempfile
import time
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from edgerad import EdgeradError
from edgerad.live import Runtime, stop_signals
from edgerad_sim.demo import POLL_S, Handover, demo_settings
from edgerad_sim.link import Link
from edgerad_sim.scene_files import write_scene
from edgerad_sim.scenes import SimulatedScene, ship_scene, vehicle_scene

COLUMNS = ("targets", "found", "named", "false", "unknown")
SCENE_EVERY_S = 4.0
PATIENCE_S = 120.0  # for one scene, on the slowest board


def run_scene_demo(task: str, model: str, seconds: int, link: Link, in_browser: bool) -> None:
    """Ships for a scene model, and vehicles for a chip model."""
    simulate = ship_scene if task == "scene" else vehicle_scene
    handover, totals = Handover(), Counter[str]()
    with tempfile.TemporaryDirectory(prefix="edgerad-demo-") as folder, stop_signals() as caught:
        settings = demo_settings(model, in_browser, source=f"folder://{folder}", state=False)
        with Runtime(settings, [handover]) as runtime:
            print("Simulated scenes appear in a watched folder.\n")
            print(f"{'scene':10}", "  ".join(COLUMNS))
            for number in range(max(round(seconds / SCENE_EVERY_S), 1)):
                path, scene = Path(folder, f"{number:04}.tif"), simulate(link.seed + number)
                write_scene(scene, path)
                start_s = time.monotonic()
                while not caught and runtime.wait(POLL_S):
                    status, waited_s = runtime.status(), time.monotonic() - start_s
                    if status["refused_frames"] or waited_s > PATIENCE_S + SCENE_EVERY_S / link.speed:
                        raise EdgeradError(
                            f"{path.name} was not judged; see the line above, or try another model"
                        )
                    if status["scenes"] > number and waited_s > SCENE_EVERY_S / link.speed:
                        break
                if caught:
                    break
                runtime.wait(POLL_S)  # for the sink's thread
                path.unlink()
                targets = (
                    record for batch in handover.arrivals() if batch.kind == "target" for record in batch
                )
                totals += (counts := counted(scene, targets))
                print(_line(path.name, counts), flush=True)
    print(_line("in all", totals))


def counted(scene: SimulatedScene, records: Iterable[dict[str, Any]]) -> Counter[str]:
    """A record finds a target if its middle lies in that target's box."""
    counts, waiting = Counter(targets=len(scene.targets)), list(scene.targets)
    for record in records:
        middle = np.add((record["left"], record["top"]), (record["right"], record["bottom"])) / 2
        if found := next((t for t in waiting if ((t.box[:2] <= middle) & (middle <= t.box[2:])).all()), None):
            waiting.remove(found)
            counts.update(found=1, named=record["label"] == found.label)
        else:
            counts["false" if record["label"] else "unknown"] += 1
    return counts


def _line(name: str, counts: Counter[str]) -> str:
    return f"{name:10} " + "  ".join(f"{counts[column]:{len(column)}}" for column in COLUMNS)
