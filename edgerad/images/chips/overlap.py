"""Recognises the same chip under another name or format, so that none is both trained and tested on."""

from collections.abc import Sequence

import numpy as np

from edgerad.core import digest_of
from edgerad.images.data.chips import Chip

_SAMPLED_CHIPS = 24  # training chips whose digests a model keeps, so that `eval` can warn of them


def chip_key(chip: Chip) -> str | None:
    """Equal for equal pixels. None for a blank chip, which is no copy of another blank one."""
    return digest_of(chip.pixels)


def sampled_keys(chips: Sequence[Chip]) -> str:
    """The keys of a few chips from first to last, which are enough to know the set again."""
    places = np.unique(np.linspace(0, len(chips) - 1, _SAMPLED_CHIPS, dtype=int)).tolist()
    return " ".join(filter(None, (chip_key(chips[place]) for place in places)))
