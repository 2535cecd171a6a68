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
    picture_exponent: float = option(
        1.0, "With by_sea, 8-bit pictures are raised to this; under 1 it brings out dark land", minimum=0.1
    )

    # The last scene's sample, and the scaling that follows from it.
    _known: tuple[Array, Scaling] | None = field(default=None, init=False, repr=False, compare=False)

    def extract(self, frames: Tile) -> Array:
        if self.by_sea:
            picture = (sea := frames.sea_level).brightness(frames.pixels)
            if sea.is_picture:
                picture **= self.picture_exponent
            return picture[None, None]
        if self._known is None or self._known[0] is not frames.sample:
            self._known = frames.sample, Scaling.of(frames.sample, frames.nodata, frames.scale)
        return self._known[1].brightness(frames.pixels)[None, None]
