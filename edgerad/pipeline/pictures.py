"""Where `infer --picture` puts the picture of each scene."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from edgerad.errors import UsageError, naming
from edgerad.sinks.scene_picture import FORMATS
from edgerad.support.pictures import check_replaceable


def picture_paths(wanted: Path, names: Sequence[str]) -> dict[str, Path]:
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
