"""Rebuild the bundled models from simulated data: `python -m edgerad_models [sea] [sar-demo]`."""

import sys

from edgerad_models import FOLDER
from edgerad_models.build_sar import build as build_sar
from edgerad_models.build_sea import build as build_sea

BUILDERS = {"sea": build_sea, "sar-demo": build_sar}

if __name__ == "__main__":
    for name in sys.argv[1:] or BUILDERS:
        BUILDERS[name](FOLDER / f"{name}.onnx")
