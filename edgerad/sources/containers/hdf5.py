"""HDF5 files, and so MATLAB v7.3. Links and data that lie in other files are not followed."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from edgerad.data.arrays import Array
from edgerad.errors import InputError, needs_extra
from edgerad.sources.containers.arrays import Plane, Variable, reading_ahead, single_plane, stored_plane
from edgerad.sources.containers.stores import FileStore, check_unpacked_size
from edgerad.sources.containers.variables import Variables, readers

MAX_VARIABLES = 2048
MAX_DEPTH = 3  # of structs within structs


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    with needs_extra("formats", "Reading HDF5 or MATLAB v7.3"):
        import h5py
    try:
        with h5py.File(path, "r", locking=False) as file:
            yield file
    except (OSError, KeyError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(f"its HDF5 is cut short or damaged ({error}); copy it again") from error


def hdf5_variables(path: Path, transposed: bool = False) -> Variables:
    """Each dataset, named as in `HH.I`. MATLAB stores its matrices `transposed`."""
    with _opened(path) as file:
        datasets = list(islice(_datasets(file, 0), MAX_VARIABLES + 1))
        if len(datasets) > MAX_VARIABLES:
            raise InputError(f"it holds over {MAX_VARIABLES} variables; save the samples on their own")
        found = {
            dataset.name[1:].replace("/", "."): _variable(path.absolute(), dataset, transposed)
            for dataset in datasets
            if dataset is not None
        }
    return {name: variable for name, variable in found.items() if variable}


def _datasets(group: Any, depth: int) -> Iterator[Any]:
    """Each dataset that may hold samples, and None for every other member."""
    import h5py

    for name in group:
        is_own = isinstance(group.get(name, getlink=True), h5py.HardLink) and not name.startswith("#")
        item = group[name] if is_own else None
        usable = (
            isinstance(item, h5py.Dataset)
            and not (item.is_virtual or item.external or item.shape is None or "MATLAB_empty" in item.attrs)
            and item.attrs.get("MATLAB_class") not in (b"char", b"logical")
        )
        yield item if usable else None
        if isinstance(item, h5py.Group) and depth < MAX_DEPTH:
            yield from _datasets(item, depth + 1)


def _variable(path: Path, dataset: Any, transposed: bool) -> Variable | None:
    name, dtype, flip = dataset.name, dataset.dtype, -1 if transposed else 1
    shape, chunk = dataset.shape[::flip], (dataset.chunks or dataset.shape)[::flip]
    offset, packed_size = dataset.id.get_offset(), min(dataset.id.get_storage_size(), path.stat().st_size)
    is_plain = offset is not None and packed_size and dataset.id.get_type().get_size() == dtype.itemsize

    def read(axis: int, first: int, stop: int) -> Array:
        index = [slice(first, stop) if at == axis else slice(None) for at in range(len(shape))]
        with _opened(path) as file:
            values = file[name][(*index[::flip], ...)]
        return values.T if transposed else values

    def plane() -> Plane:
        if is_plain:
            return stored_plane(FileStore(path), offset, shape, dtype, "F" if transposed else "C")
        check_unpacked_size(max(math.prod(shape), math.prod(chunk)) * dtype.itemsize, packed_size)
        # A slice unpacks every chunk that it touches, so one that is many chunks thick wastes little.
        return Plane(dtype, reading_ahead(read, shape, dtype.itemsize, lambda axis: 8 * chunk[axis]))

    return single_plane(shape, dtype, plane)


HDF5 = readers("hdf5", "HDF5", (".h5", ".hdf5"), hdf5_variables)
