"""Scenes saved as an array in a NumPy, MATLAB or HDF5 file."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from edgerad.core import Array, Reader, StrayFileError
from edgerad.images.data.scenes import Scene
from edgerad.images.image_files.bands import chosen_bands
from edgerad.images.image_files.image import Band, Image
from edgerad.images.image_files.windows import ROWS_AT_ONCE_PIXELS
from edgerad.shared.containers import has_arrays, read_variables
from edgerad.shared.read_options import ReadOptions

MOST_BANDS = 4


def read_array(path: Path, options: ReadOptions) -> Scene:
    images = {
        name: variable
        for name, variable in read_variables(path).items()
        if sum(side > MOST_BANDS for side in variable.shape) == 2 and len(variable.shape) <= 3
    }
    if not images:
        raise StrayFileError("it holds no image; save one array of rows and columns")
    variable = images[options.choose_member(list(images))]
    row_axis, column_axis = (axis for axis, side in enumerate(variable.shape) if side > MOST_BANDS)
    shape = variable.shape[row_axis], variable.shape[column_axis]
    count = min(variable.shape) if len(variable.shape) == 3 else 1

    def bands(rows: slice, columns: slice) -> Array:
        index = [slice(None)] * len(variable.shape)
        index[row_axis], index[column_axis] = rows, columns
        real, *imaginary = variable.read(tuple(index))
        values = real + np.complex64(1j) * imaginary[0] if imaginary else real
        values = np.atleast_3d(np.moveaxis(values, (row_axis, column_axis), (0, 1)))
        return np.array(values, values.dtype.newbyteorder("="))

    step = max(ROWS_AT_ONCE_PIXELS // shape[1], 1)

    def read(wanted: Sequence[int], rows: slice, columns: slice) -> Array:
        parts = (slice(top, min(top + step, rows.stop)) for top in range(rows.start, rows.stop, step))
        return np.concatenate([bands(part, columns).take(wanted, -1) for part in parts])

    is_colour = count >= 3 and bands(slice(0, 1), slice(0, 1)).dtype == np.uint8
    image = Image(shape, read, [Band()] * count, is_colour)
    return image.scene(str(path), chosen_bands(image, options)[None])


ARRAY = Reader("scene-array", "scene", "NumPy, MATLAB or HDF5: an image", has_arrays, read_array)
