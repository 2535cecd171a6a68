"""The header of a classic NetCDF file. SciPy would map or load all its samples; this reads them by slices."""

import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from edgerad.data.arrays import Array
from edgerad.errors import InputError
from edgerad.sources.containers.stores import FileStore, cut_short

MAX_HEADER_BYTES = 2**18
_TYPES = {1: "i1", 2: "S1", 3: ">i2", 4: ">i4", 5: ">f4", 6: ">f8"}
_STILL_WRITING = 2**32 - 1


class _Layout(NamedTuple):
    shape: tuple[int, ...]  # 0 first stands for the record dimension
    dtype: np.dtype[Any]
    offset: int

    @property
    def row_bytes(self) -> int:
        return math.prod(self.shape[1:]) * self.dtype.itemsize

    @property
    def has_records(self) -> bool:
        return self.shape[:1] == (0,)


class NetCdf:
    """A file's global `attributes`, and the `shapes` of its variables."""

    def __init__(self, path: Path) -> None:
        self._store = FileStore(path)
        self._header, self._at = self._store.read(0, min(self._store.size, MAX_HEADER_BYTES)), 4
        if self._header[:4] not in (b"CDF\1", b"CDF\2"):
            raise InputError("it is not classic NetCDF; copy it again, or convert it with nccopy -k classic")
        try:
            records = self._integer()
            lengths = [(self._name(), self._integer())[1] for _ in self._list()]
            self.attributes = self._attributes()
            self._layouts = {self._name(): self._layout(lengths) for _ in self._list()}
        except LookupError as error:
            raise InputError("its NetCDF header is damaged; copy it again") from error
        if records == _STILL_WRITING:
            raise cut_short()
        sizes = [layout.row_bytes for layout in self._layouts.values() if layout.has_records]
        self._record_bytes = sum(size + -size % 4 * (len(sizes) > 1) for size in sizes)
        self.shapes = {
            name: (records, *layout.shape[1:]) if layout.has_records else layout.shape or (1,)
            for name, layout in self._layouts.items()
            if layout.dtype.kind != "S"
        }
        if any(self._extent(name, 0, shape[0])[1] > self._store.size for name, shape in self.shapes.items()):
            raise cut_short()

    def rows(self, name: str, first: int, stop: int) -> Array:
        """A variable, cut along its first axis."""
        layout, (start, end) = self._layouts[name], self._extent(name, first, stop)
        stored = self._store.rows(start, 1, end - start, 0)[0]
        rows = np.ndarray((stop - first, layout.row_bytes), np.uint8, stored, 0, (self._stride(layout), 1))
        return rows.view(layout.dtype).reshape(stop - first, *layout.shape[1:])

    def _stride(self, layout: _Layout) -> int:
        return self._record_bytes if layout.has_records else layout.row_bytes

    def _extent(self, name: str, first: int, stop: int) -> tuple[int, int]:
        layout = self._layouts[name]
        stride = self._stride(layout)
        return layout.offset + first * stride, layout.offset + (stop - 1) * stride + layout.row_bytes

    def _take(self, size: int) -> bytes:
        start, self._at = self._at, self._at + size + -size % 4
        if self._at > len(self._header):
            raise InputError("its NetCDF header is cut short or damaged; copy it again")
        return self._header[start : start + size]

    def _integer(self, size: int = 4) -> int:
        return int.from_bytes(self._take(size))

    def _name(self) -> str:
        return self._take(self._integer()).decode("latin-1")

    def _list(self) -> range:
        self._integer()  # the tag, which the list's place already tells
        return range(self._integer())

    def _attributes(self) -> dict[str, str | Array]:
        return {self._name(): self._attribute() for _ in self._list()}

    def _attribute(self) -> str | Array:
        dtype = np.dtype(_TYPES[self._integer()])
        content = self._take(self._integer() * dtype.itemsize)
        return content.decode("latin-1").strip("\0 ") if dtype.kind == "S" else np.frombuffer(content, dtype)

    def _layout(self, lengths: list[int]) -> _Layout:
        shape = tuple(lengths[self._integer()] for _ in range(self._integer()))
        if 0 in shape[1:] or len(shape) > 32:
            raise IndexError(shape)
        self._attributes()
        dtype = np.dtype(_TYPES[self._integer()])
        self._integer()  # the size, which overflows for large variables
        return _Layout(shape, dtype, self._integer(4 * self._header[3]))
