"""Files of named arrays: NumPy, MATLAB and HDF5."""

import re
from collections.abc import Callable
from pathlib import Path

from edgerad.core import StrayFileError, named
from edgerad.shared.containers.hdf5 import hdf5_variables
from edgerad.shared.containers.matlab import matlab_variables
from edgerad.shared.containers.npy import numpy_variables
from edgerad.shared.containers.variables import Variable, Variables

has_arrays = named(".npy", ".npz", ".mat", ".h5", ".hdf5")
_has_names = named(".npz", ".mat", ".h5", ".hdf5")


def read_variables(path: Path, *, with_text: bool = False) -> Variables:
    """The arrays of numbers in a NumPy, MATLAB or HDF5 file, by name. A struct's field is named `HH.I`."""
    found = {name: variable for name, variable in _listing(path).items() if variable}
    if all(variable.is_text for variable in found.values()):
        raise StrayFileError("it holds no array of numbers; save a plain real or complex array")
    return {name: variable for name, variable in found.items() if with_text or not variable.is_text}


def holding(pattern: str) -> Callable[[Path], bool]:
    """A `claims` function for NumPy, MATLAB and HDF5 files with a variable whose name matches `pattern`."""

    def claims(path: Path) -> bool:
        try:
            return _has_names(path) and any(re.fullmatch(pattern, name) for name in _listing(path, True))
        except Exception:  # the format's own reader reports it
            return False

    return claims


def _listing(path: Path, names_only: bool = False) -> dict[str, Variable | None]:
    path = path.absolute()
    if (suffix := path.suffix.lower()) == ".mat":
        return matlab_variables(path, names_only)
    return numpy_variables(path, names_only) if suffix in (".npy", ".npz") else hdf5_variables(path)
