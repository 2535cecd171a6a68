"""The options that the task `sea` adds to recipes and to commands, and what an extractor may ask of it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from edgerad.core import RADAR_HELP, Extractor, RecipeOptions, flag_field
from edgerad.pulses.data.pulses import MAX_CELLS
from edgerad.pulses.data.windows import MAX_WINDOW, MIN_WINDOW

USUAL_WINDOW_PULSES = 128


@dataclass(kw_only=True)
class Windowing(RecipeOptions):
    window: int = flag_field("--window", "N", "Pulses in a window.", minimum=MIN_WINDOW, maximum=MAX_WINDOW)
    hop: int = flag_field("--hop", "N", "Pulses from one window to the next.", minimum=1, maximum=MAX_WINDOW)

    def __post_init__(self) -> None:
        self.window = USUAL_WINDOW_PULSES if self.window is None else self.window
        if self.hop is None:
            self.hop = min(self.window, USUAL_WINDOW_PULSES) if isinstance(self.window, int) else 1
        super().__post_init__()

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """A shorter window shortens the hop too, unless one is given, or pulses would go unseen."""
        new = super().changed(changes)
        return replace(new, hop=min(new.hop, new.window)) if changes.keys() == {"window"} else new


@dataclass(frozen=True)
class PictureOptions:
    cell: int | None = flag_field(
        "--cell", "N", "The Doppler picture's cell; else a target's, or the strongest."
    )


@dataclass(frozen=True)
class StreamOptions:
    cells: int | None = flag_field(
        "--cells", "N", "Time only a stream of N range cells.", minimum=1, maximum=MAX_CELLS
    )
    prf: float | None = flag_field(
        "--prf", "HZ", "The stream's PRF. [default: the model's]", minimum=1, maximum=1e6
    )
    radar: Path | None = flag_field("--radar", "FILE", RADAR_HELP)  # noqa: RUF009


class Needs(NamedTuple):
    """What an extractor of windows may ask for, each by an attribute of that name."""

    min_cells: int = 1
    batch_samples: int = 2**16  # the window samples of one call that still fit the cache
    # How far a capture's PRF may be from the model's, either way. Infinity also takes bursts of any length.
    prf_ratio: float = 1.02


def needs_of(extractor: Extractor[Any]) -> Needs:
    return Needs._make(getattr(extractor, name, usual) for name, usual in Needs._field_defaults.items())
