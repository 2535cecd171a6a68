"""Which bands of an image are judged."""

import re
from contextlib import suppress

import numpy as np

from edgerad.core import InputError
from edgerad.images.image_files.image import Image
from edgerad.shared.read_options import ReadOptions

_POLARISATION = re.compile(r"(?<![A-Z])[HV]{2}(?![A-Z])")


def chosen_bands(image: Image, options: ReadOptions) -> dict[str | None, list[int]]:
    """The bands, from 0, that make each polarisation's pixels. A lone image is under None.

    They are those that --variable numbers from 1, or else all that show the same ground.
    """
    count = len(image.bands)
    numbers, asked = {str(index + 1): index for index in range(count)}, (options.variable or "").split(",")
    if count > 1 and len(asked) <= 2 and numbers.keys() >= set(asked):
        return {None: [numbers[number] for number in asked]}
    if count == 1 or image.is_colour:
        return {None: [0, 1, 2] if image.is_colour else [0]}
    found = [_POLARISATION.findall(band.name.upper()) for band in image.bands]
    named = [(names[0], [index]) for index, names in enumerate(found) if len(names) == 1]
    if named and len(dict(named)) == len(named) and not options.variable:  # I and Q share one name
        return {name: dict(named)[name] for name in options.choose_polarisations([*dict(named)])}
    with suppress(InputError):  # of a band that holds no data
        samples = np.array([image.scene("", [n]).sample for n in range(count)])
        if np.array_equal(samples[1:], samples[:-1], equal_nan=True):
            return {None: [0]}
        signs = np.sign(np.nan_to_num(samples.real))
        is_iq = (abs(signs.sum(1)) < 0.5 * abs(signs).sum(1)).any()  # I, Q and a phase are as often negative
        may_be_polarisations = count == 2 and image.is_placed and not (is_iq or named)
        if may_be_polarisations and not (options.variable or options.polarisation):
            return {"band 1": [0], "band 2": [1]}
    raise InputError(f"it holds {count} bands; give --variable 1 for the first, or 1,2 for I and Q")
