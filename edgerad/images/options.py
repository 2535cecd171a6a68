"""The flags that the tasks `sar` and `scene` add to commands, beside those for reading."""

from dataclasses import dataclass
from pathlib import Path

from edgerad.core import flag_field


@dataclass(frozen=True)
class PictureOptions:
    picture: Path | None = flag_field(  # noqa: RUF009
        "--picture", "FILE.png|FOLDER", "Draw a scene with a box round each of its targets.", "sar", "scene"
    )
    explain: Path | None = flag_field(  # noqa: RUF009
        "--explain", "FOLDER", "Draw each chip as the model saw it, and what decided.", "sar"
    )


@dataclass(frozen=True)
class SizeOptions:
    side: int | None = flag_field(
        "--side",
        "PIXELS",
        "The side of a SAR chip, or of a scene's tiles. [default: 128, 2048]",
        minimum=16,
        maximum=4096,
    )
