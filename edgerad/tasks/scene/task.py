"""The task `scene`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from edgerad.data.arrays import Array
from edgerad.data.scenes import Scene, Tile
from edgerad.data.verdicts import Verdicts
from edgerad.model.loading import Model
from edgerad.pipeline.pipeline import Pipeline
from edgerad.roles.decision import Decision
from edgerad.roles.reader import ReadOptions
from edgerad.roles.task import Expects, Framer, Task
from edgerad.sources.scenes.finding import find_scenes, open_scene
from edgerad.support.progress import progress

CORNERS = ("left", "top", "right", "bottom")
_NO_FEATURES = np.empty(0, np.float32)  # a tile's are too large to keep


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
    scores_rows = False
    parts = {  # noqa: RUF012
        "offline": "edgerad.tasks.scene.offline:OfflineScene",
    }

    def self_check_frame(self, values: Array, expects: Expects) -> Scene:
        return Scene.from_pixels(values)

    def find(self, path: Path, options: ReadOptions) -> list[Path]:
        return [entry.path for entry in find_scenes(path)]

    def open(self, path: Path, options: ReadOptions) -> Scene:
        return open_scene(path, options)

    def new_framer(self, expects: Expects) -> Tiler:
        return Tiler(expects)

    def verdicts(self, model: Model, decision: Decision[Any], batch: Tile, features: Array) -> Verdicts:
        """The targets whose centre lies in the tile's core, in the scene's pixels."""
        columns = dict(decision.decide(model.score(features), batch))
        for name, offset in zip(CORNERS, (batch.left, batch.top) * 2, strict=True):
            columns[name] = np.round(columns[name].astype(float) + offset, 2)
        owned = batch.owns((columns["left"] + columns["right"]) / 2, (columns["top"] + columns["bottom"]) / 2)
        columns = {name: column[owned] for name, column in columns.items()}
        return Verdicts(model.id, columns, _NO_FEATURES, kind=self.kind)

    def run(self, pipeline: Pipeline, opened: Scene) -> Iterator[Verdicts]:
        """One batch for the whole scene, from top to bottom, so that its order owes nothing to the tiles."""
        count = len(opened.cores(pipeline.framer.margin, pipeline.framer.alignment))
        tiles = pipeline.push(opened)
        yield joined(list(progress(tiles, opened.name, count) if count > 1 else tiles))


def joined(batches: Sequence[Verdicts]) -> Verdicts:
    first = batches[0]
    columns = {name: np.concatenate([batch.columns[name] for batch in batches]) for name in first.columns}
    order = np.lexsort([columns[name] for name in ("score", "left", "top")])
    return Verdicts(
        first.model, {name: c[order] for name, c in columns.items()}, _NO_FEATURES, kind=first.kind
    )
