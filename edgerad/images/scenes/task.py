"""The task `scene`."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from edgerad.core import Array, Decision, Expects, Framer, Inference, Model, Pipeline, Results, Task, progress
from edgerad.images.data.scenes import Scene, Tile
from edgerad.images.data.targets import Targets
from edgerad.images.options import PictureOptions, SizeOptions
from edgerad.images.pictures import Drawing
from edgerad.images.scene_files.finding import find_scenes, open_scene
from edgerad.shared.read_options import ReadOptions

if TYPE_CHECKING:
    pass


class Tiler(Framer):
    """Cuts scenes into tiles, with the margin and alignment that the model's classifier asked for."""

    def __init__(self, expects: Expects) -> None:
        self.margin, self.alignment = expects.get("margin", 0), expects.get("alignment", 1)

    def cut(self, frames: Sequence[Scene]) -> Iterator[Tile]:
        for scene in frames:
            yield from scene.tiles(self.margin, self.alignment)


class SceneTask(Task):
    """Targets in whole SAR scenes: a box round each."""

    name, takes, kind = "scene", "SAR scenes", "target"
    types = (Scene,)
    scores_rows = False
    options = {"read": ReadOptions, "infer": PictureOptions, "bench": SizeOptions}  # noqa: RUF012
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

        def judge(scene: Scene) -> Targets:
            count = len(scene.cores(pipeline.framer.margin, pipeline.framer.alignment))
            tiles = pipeline.push(scene)
            return Targets.joined(list(progress(tiles, scene.name, count) if count > 1 else tiles))

        yield Targets.in_any_polarisation(opened, judge)

    def infer(self, inference: Inference, items: Sequence[Any]) -> Results:
        return inference.one_by_one(items, partial(Drawing.of(inference, items).run, self))
