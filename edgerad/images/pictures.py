"""`infer --picture`: draws each scene with its targets."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from edgerad.core import EdgeradError, Inference, Pipeline, Task, UsageError, check_replaceable, naming
from edgerad.images.data.scenes import Scene
from edgerad.images.data.targets import Targets
from edgerad.images.scene_picture import FORMATS, save_picture


def drawing_run(task: Task, inference: Inference, items: Sequence[Any]) -> Callable[..., Iterator[Any]]:
    """The task's `run`, which with --picture draws each scene once its records have been taken."""
    if not (wanted := inference.options.picture):
        return task.run
    found = (item for item in items if not isinstance(item, EdgeradError))
    paths = _picture_paths(wanted, [inference.name(getattr(item, "path", item)) for item in found])

    def run(pipeline: Pipeline, scene: Scene) -> Iterator[Any]:
        for targets in task.run(pipeline, scene):
            yield targets
            if isinstance(targets, Targets) and scene.name in paths:
                save_picture(targets, paths[scene.name], inference.everything)

    return run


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
