"""HDF5 files, and so MATLAB v7.3. Links and data that lie in other files are not followed."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from edgerad.core import Array, needs_extra
from edgerad.shared.containers.stores import check_unpacked_size, in_file
from edgerad.shared.containers.variables import Variable, mapped, variable_of

MAX_WORDS = 2**20  # in an array of text, such as a stack's labels


def hdf5_variables(path: Path, transposed: bool = False) -> dict[str, Variable | None]:
    """Each dataset, named as in `HH.I`. MATLAB stores its matrices `transposed`."""
    with needs_extra("formats", "Reading HDF5 or MATLAB v7.3"):
        import h5py
    with h5py.File(path, "r", locking=False) as file:
        names: list[str] = []
        file.visit(names.append)
        datasets = [name for name in names if name[0] != "#" and isinstance(file[name], h5py.Dataset)]
        return {name.replace("/", "."): _variable(path, file[name], transposed) for name in datasets}


def _variable(path: Path, dataset: Any, transposed: bool) -> Variable | None:
    import h5py

    if dataset.is_virtual or dataset.external or dataset.shape is None:
        return None
    if "MATLAB_empty" in dataset.attrs or dataset.attrs.get("MATLAB_class") in (b"char", b"logical"):
        return None
    name, dtype, offset = dataset.name, dataset.dtype, dataset.id.get_offset()
    if dtype.hasobject and h5py.check_string_dtype(dtype) and dataset.size < MAX_WORDS:
        words = np.asarray(dataset[()], bytes)
        return variable_of(words.shape, words.dtype, words.__getitem__)
    shape = dataset.shape[::-1] if transposed else dataset.shape
    size = max(math.prod(shape), math.prod(dataset.chunks or ())) * dtype.itemsize
    packed_size = min(dataset.id.get_storage_size(), path.stat().st_size)
    is_plain = offset is not None and packed_size and dataset.id.get_type().get_size() == dtype.itemsize

    def read(index: tuple[slice, ...]) -> Array:
        if is_plain:
            return mapped(in_file(path), offset, shape, dtype, transposed)[index]
        check_unpacked_size(size, packed_size)
        with h5py.File(path, "r", locking=False) as file:
            return file[name][index[::-1]].T if transposed else file[name][index]

    return variable_of(shape, dtype, read)
