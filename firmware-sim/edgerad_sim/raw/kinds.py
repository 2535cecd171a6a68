"""The front-ends by name."""

from collections.abc import Sequence
from typing import Any

from edgerad import UsageError
from edgerad_sim.raw.front_ends import Chirp, Code, Fmcw, FrontEnd, RealFmcw, Sdr
from edgerad_sim.raw.kits import FourLaneMmWave, Infineon, MmWave
from edgerad_sim.sea.conditions import named_scene

KINDS: dict[str, type[FrontEnd]] = {
    "fmcw": Fmcw,
    "fmcw-real": RealFmcw,
    "chirp": Chirp,
    "code": Code,
    "sdr": Sdr,
    "ti": MmWave,
    "ti-four-lane": FourLaneMmWave,
    "infineon": Infineon,
}


def named_front_end(
    kind: str,
    condition: str = "moderate",
    targets: Sequence[str] | None = None,
    seed: int = 0,
    **changes: Any,
) -> FrontEnd:
    """A front-end that looks at a named sea. `changes` are to the scene.

    >>> named_front_end("fmcw", targets=["20,5,-3"]).write(Path("raw"), seconds=10)
    """
    if kind not in KINDS:
        raise UsageError(f"there is no front-end {kind!r}; choose from: {', '.join(KINDS)}")
    return KINDS[kind](named_scene(condition, targets, **KINDS[kind].usual_scene | changes), seed)
