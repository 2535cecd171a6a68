"""The task `scene`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from edgerad.data.arrays import Array
from edgerad.data.scenes import Scene, Tile
from edgerad.data.targets import Targets
from edgerad.model.loading import Model
from edgerad.pipeline.pipeline import Pipeline
from edgerad.roles.decision import Decision
from edgerad.roles.reader import ReadOptions
from edgerad.roles.task import Expects, Framer, Task
from edgerad.sources.scenes.finding import find_scenes, open_scene
from edgerad.support.progress import progress

if TYPE_CHECKING:
    from edgerad.live.view.feed import Feed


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
    content = "a SAR scene"
    types = (Scene,)
    finds_targets, scores_rows = True, False
    parts = {  # noqa: RUF012
        "offline": "edgerad.tasks.scene.offline:OfflineScene",
        "describe": "edgerad.tasks.scene.inspection:describe",
        "draw": "edgerad.tasks.scene.inspection:draw_file",
        "capacity": "edgerad.tasks.scene.capacity:scene_capacity",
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
        count = len(opened.cores(pipeline.framer.margin, pipeline.framer.alignment))
        tiles = pipeline.push(opened)
        yield Targets.joined(list(progress(tiles, opened.name, count) if count > 1 else tiles))

    def show(self, feed: "Feed", frame: Scene, batches: Sequence[Targets]) -> None:
        feed.add_scene(Targets.joined(batches))
