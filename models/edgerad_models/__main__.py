"""Rebuild the bundled models that need no measured data: `python -m edgerad_models [NAME]...`."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from edgerad import train
from edgerad_models import FOLDER
from edgerad_models.build_sar import build as build_sar
from edgerad_models.build_sea import build as build_sea

BUILDERS: dict[str, Callable[[Path], object]] = {
    "sea": build_sea,
    "sar-demo": build_sar,
    "cfar": partial(train, "cfar", []),
}

if __name__ == "__main__":
    for name in sys.argv[1:] or BUILDERS:
        BUILDERS[name](FOLDER / f"{name}.onnx")
