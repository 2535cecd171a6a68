"""Rebuild the bundled models from simulated data: `python -m edgerad_models [sea] [sar]`."""

import sys

from edgerad_models import FOLDER, build_sar, build_sea

BUILDERS = {"sea": build_sea.build, "sar": build_sar.build}

if __name__ == "__main__":
    for name in sys.argv[1:] or BUILDERS:
        BUILDERS[name](FOLDER / f"{name}.onnx")
