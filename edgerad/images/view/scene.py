"""The latest scene, as the page shows it."""

import io
import secrets
from pathlib import Path
from typing import Any, NamedTuple, Self

from edgerad.images.data.targets import CORNERS, DECIMALS, Targets
from edgerad.images.scene_picture import overview

PICTURE_SIDE = 1600
MOST_TARGETS = 500


class ShownScene(NamedTuple):
    id: str
    about: dict[str, Any]
    jpeg: bytes

    @classmethod
    def of(cls, targets: Targets) -> Self:
        scene, names = targets.scene, (*CORNERS, "score", "label", *DECIMALS)
        records = sorted(targets.kept(), key=lambda record: -record["score"])
        about = {
            "name": Path(scene.name).name,
            "rows": scene.shape[0],
            "columns": scene.shape[1],
            "count": len(records),
            "targets": [{name: record[name] for name in names} for record in records[:MOST_TARGETS]],
        }
        overview(scene, PICTURE_SIDE)[0].save(content := io.BytesIO(), "JPEG", quality=85)
        return cls(secrets.token_hex(8), about, content.getvalue())
