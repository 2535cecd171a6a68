"""MATLAB files. Version 5 to 7 is walked here, as SciPy can only load a variable whole; 7.3 is HDF5."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edgerad.errors import InputError
from edgerad.sources.containers.arrays import Plane, Variable, stored_plane
from edgerad.sources.containers.hdf5 import MAX_DEPTH, MAX_VARIABLES, hdf5_variables
from edgerad.sources.containers.stores import FileStore, Store, Unpacked, cut_short, inflated
from edgerad.sources.containers.variables import Variables, readers

_HEADER_BYTES = 128
_MATRIX, _COMPRESSED = 14, 15
_NUMBER_TYPES = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8", 12: "i8", 13: "u8"}
_STRUCT_CLASS, _NUMERIC_CLASSES = 2, range(6, 16)
_COMPLEX_FLAG, _LOGICAL_FLAG = 0x800, 0x200
_MAX_DESCRIPTION_BYTES = 2**18  # of a variable's shape, name or field names


class _Element(NamedTuple):
    kind: int
    offset: int
    size: int


@dataclass(frozen=True)
class _Stream:
    """A run of tagged elements, in one byte order."""

    store: Store
    order: str

    def elements(self, offset: int, stop: int) -> Iterator[_Element]:
        while offset < stop:
            kind, size = np.frombuffer(self.store.read(offset, 8), f"{self.order}u4").tolist()
            if kind >> 16:  # up to four bytes share eight with their tag
                yield _Element(kind & 0xFFFF, offset + 4, min(kind >> 16, 4))
                offset += 8
                continue
            if offset + 8 + size > stop:
                raise cut_short()
            yield _Element(kind, offset + 8, size)
            offset += 8 + size + (0 if kind == _COMPRESSED else -size % 8)

    def content(self, element: _Element | None) -> bytes:
        if element is None or element.size > _MAX_DESCRIPTION_BYTES:
            raise _damaged()
        return self.store.read(element.offset, element.size)

    def integers(self, element: _Element | None) -> list[int]:
        content = self.content(element)
        if not content or len(content) % 4:
            raise _damaged()
        return np.frombuffer(content, f"{self.order}u4").tolist()


def list_variables(path: Path) -> Variables:
    store = FileStore(path)
    mark = store.read(0, min(store.size, _HEADER_BYTES))[124:]
    if mark in (b"\0\2IM", b"\2\0MI"):
        return hdf5_variables(path, transposed=True)
    if mark not in (b"\0\1IM", b"\1\0MI"):
        raise InputError("it is cut short, or no MATLAB file of version 5 or later; save it again with -v7")
    found = list(islice(_top_level(_Stream(store, "<" if mark.endswith(b"IM") else ">")), MAX_VARIABLES + 1))
    if len(found) > MAX_VARIABLES:
        raise InputError(f"it holds over {MAX_VARIABLES} variables; save the samples on their own")
    return {name: variable for name, variable in found if variable}


def _top_level(file: _Stream) -> Iterator[tuple[str, Variable | None]]:
    for element in file.elements(_HEADER_BYTES, file.store.size):
        stream = file
        if element.kind == _COMPRESSED:
            chunks = inflated(file.store.read, element.offset, element.size)
            stream = _Stream(Unpacked(chunks, 2**33, element.size), file.order)
            element = next(stream.elements(0, stream.store.size))
            stream.store.size = element.offset + element.size
        if element.kind != _MATRIX:
            raise _damaged()
        yield from _variables(stream, element, None)


def _variables(stream: _Stream, matrix: _Element, field: str | None) -> Iterator[tuple[str, Variable | None]]:
    """A numeric matrix, or those within a struct, named as in `HH.I`. Anything else counts, as None."""
    parts = stream.elements(matrix.offset, matrix.offset + matrix.size)
    flags = stream.integers(next(parts, None))[0] if matrix.size else 0
    kind = flags & 0xFF
    if flags & _LOGICAL_FLAG or (kind != _STRUCT_CLASS and kind not in _NUMERIC_CLASSES):
        yield "", None
        return
    shape = tuple(stream.integers(next(parts, None)))
    own_name = stream.content(next(parts, None)).decode("latin-1")
    name = field or own_name
    if kind != _STRUCT_CLASS:
        # MATLAB keeps its objects' data in a nameless matrix.
        yield name, _numeric(stream, matrix, shape, bool(flags & _COMPLEX_FLAG)) if name else None
        return
    yield "", None
    if math.prod(shape) == 1 and name.count(".") < MAX_DEPTH:
        width = stream.integers(next(parts, None))[0] or 1
        names = stream.content(next(parts, None)).decode("latin-1")
        for start, part in zip(range(0, len(names), width), parts, strict=False):
            key = names[start : start + width].partition("\0")[0]
            yield from _variables(stream, part, f"{name}.{key}")


def _numeric(stream: _Stream, matrix: _Element, shape: tuple[int, ...], is_complex: bool) -> Variable:
    def planes() -> list[Plane]:
        if isinstance(stream.store, Unpacked):
            stream.store.unpack()
        found = []
        parts = stream.elements(matrix.offset, matrix.offset + matrix.size)
        for part in islice(parts, 3, 4 + is_complex):  # after the flags, the shape and the name
            if part.kind not in _NUMBER_TYPES:
                raise _damaged()
            dtype = np.dtype(stream.order + _NUMBER_TYPES[part.kind])  # whole numbers may be stored narrow
            if part.size != math.prod(shape) * dtype.itemsize:
                raise _damaged()
            found.append(stored_plane(stream.store, part.offset, shape, dtype, "F"))
        if len(found) != 1 + is_complex:
            raise _damaged()
        return found

    if math.prod(shape) > matrix.size or len(shape) > 32:
        raise cut_short()
    return Variable(shape, is_complex, planes)


def _damaged() -> InputError:
    return InputError("its MATLAB variables are damaged; copy or save it again")


MATLAB = readers("matlab", "MATLAB v5 to v7.3", (".mat",), list_variables)
