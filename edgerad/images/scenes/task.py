"""The task `scene`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from edgerad.core import Array, Decision, Expects, Inference, Model, Pipeline, Results, Task
from edgerad.images.data.scenes import Scene, Tile
from edgerad.images.data.targets import Targets
from edgerad.images.options import PictureOptions, SizeOptions
from edgerad.images.pictures import drawing_run
from edgerad.images.scene_files.finding import find_scenes, open_scene
from edgerad.images.scenes.tiling import Tiler, TilingOptions
from edgerad.shared.read_options import ReadOptions


class SceneTask(Task):
    """Targets in whole SAR scenes: a box round each."""

    name, takes, kind = "scene", "SAR scenes", "target"
    types = (Scene,)
    scores_rows = False
    options = {"read": ReadOptions, "input": TilingOptions, "infer": PictureOptions, "bench": SizeOptions}  # noqa: RUF012
    parts = {  # noqa: RUF012
        "offline": "edgerad.images.scenes.offline:OfflineScene",
        "counting": "edgerad.images.counting:SceneCounting",
        "panel": "edgerad.images.view.panel:ImagePanel",
        "describe": "edgerad.images.scenes.inspection:describe",
        "draw": "edgerad.images.scenes.inspection:draw_file",
        "capacity": "edgerad.images.scenes.capacity:scene_capacity",
    }

    def self_check_frame(self, values: Array, expects: Expects) -> Scene:
        return Scene.from_pixels(values)

    def find(self, path: Path, options: ReadOptions) -> list[Path]:
        return [entry.path for entry in find_scenes(path)]

    def open(self, path: Path, options: ReadOptions) -> Scene:
        return open_scene(path, options)

    def new_framer(self, expects: Expects) -> Tiler:
        return Tiler(expects)

    def verdicts(self, model: Model, decision: Decision[Any], batch: Tile, features: Array) -> Targets:
        """Features are (1, channel, row, column), and targets are measured in their first channel."""
        return Targets.of_tile(model.id, decision.decide(model.score(features), batch), batch, features[0, 0])

    def run(self, pipeline: Pipeline, opened: Scene) -> Iterator[Targets]:
        """One batch for the whole scene."""
        yield Targets.in_any_polarisation(opened, lambda scene: Targets.joined(list(pipeline.push(scene))))

    def infer(self, inference: Inference, items: Sequence[Any]) -> Results:
        return inference.one_by_one(items, drawing_run(self, inference, items))
