"""The extractor of every scene detector here."""

from dataclasses import dataclass, field

from edgerad import Array, Extractor, Tile, option
from edgerad_scenes.scaling import Scaling


@dataclass(kw_only=True)
class Brightness(Extractor[Tile]):
    """A tile as a picture from 0 to 1, whether it holds a picture, counts, complex samples or decibels."""

    name = "brightness"
    tasks = ("scene",)

    by_sea: bool = option(False, "Scale each place by the sea round it, and not the whole scene by one white")

    # The last scene's sample, and the scaling that follows from it.
    _known: tuple[Array, Scaling] | None = field(default=None, init=False, repr=False, compare=False)

    def extract(self, frames: Tile) -> Array:
        if self.by_sea:
            return frames.sea_level.brightness(frames.pixels)[None, None]
        if self._known is None or self._known[0] is not frames.sample:
            self._known = frames.sample, Scaling.of(frames.sample, frames.nodata, frames.scale)
        return self._known[1].brightness(frames.pixels)[None, None]
