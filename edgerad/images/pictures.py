"""`infer --picture`: draws each scene with its targets."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from edgerad.core import EdgeradError, Inference, Pipeline, Task, UsageError, check_replaceable, naming
from edgerad.images.data.scenes import Scene
from edgerad.images.data.targets import Targets
from edgerad.images.scene_picture import FORMATS, save_picture


@dataclass(frozen=True)
class Drawing:
    """Where each scene is drawn, by its name."""

    paths: Mapping[str, Path]
    everything: bool

    @classmethod
    def of(cls, inference: Inference, items: Sequence[Any]) -> Self:
        if not (wanted := inference.options.picture):
            return cls({}, False)
        found = (item for item in items if not isinstance(item, EdgeradError))
        names = [inference.name(getattr(item, "path", item)) for item in found]
        return cls(_picture_paths(wanted, names), inference.everything)

    def run(self, task: Task, pipeline: Pipeline, scene: Scene) -> Iterator[Any]:
        """The task's `run`, which draws each scene once its records have been taken."""
        for targets in task.run(pipeline, scene):
            yield targets
            if isinstance(targets, Targets) and scene.name in self.paths:
                save_picture(targets, self.paths[scene.name], self.everything)


def _picture_paths(wanted: Path, names: Sequence[str]) -> dict[str, Path]:
    """For each input's name: the file asked for, or a file in that folder."""
    if wanted.suffix and not wanted.is_dir():
        if wanted.suffix.lower() not in FORMATS:
            raise UsageError(f"{wanted}: that is no picture or folder; end the name in .png or .jpg")
        if len(names) > 1:
            raise UsageError(f"{wanted}: there are {len(names)} inputs; give --picture a folder")
        check_replaceable(wanted)
        return dict.fromkeys(names, wanted)
    with naming(wanted):
        wanted.mkdir(parents=True, exist_ok=True)
    paths, stems = {}, Counter[str]()
    for name in names:
        stems[stem := Path(name).stem] += 1
        paths[name] = wanted / f"{stem}.boxes{stems[stem] if stems[stem] > 1 else ''}.png"
        check_replaceable(paths[name])
    return paths
