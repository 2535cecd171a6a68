"""Records: the plain values that sinks write."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, Self

import numpy as np

from edgerad.core.data.arrays import Array

DIGITS = 7  # all that float32 holds


@dataclass(frozen=True)
class Records:
    """Records of one kind, held as columns of JSON values. Iterating gives a dict for each."""

    kind: str  # "track", "status", or a task's own, such as "window"
    columns: Mapping[str, list[Any]]

    @classmethod
    def from_dicts(cls, kind: str, rows: Sequence[Mapping[str, Any]]) -> Self:
        return cls(kind, {name: [row[name] for row in rows] for name in (rows[0] if rows else ())})

    def with_input(self, name: str) -> Self:
        """The same records, led by an `input` column that names their source."""
        return type(self)(self.kind, {"input": [name] * len(self), **self.columns})

    def with_columns(self, **columns: list[Any]) -> Self:
        return type(self)(self.kind, {**self.columns, **columns})

    def where(self, kept: Iterable[Any]) -> Self:
        """Those for which `kept` is true."""
        kept = list(kept)
        return type(self)(self.kind, {name: [*compress(own, kept)] for name, own in self.columns.items()})

    def reported(self) -> Self:
        """Without those that only `--all` adds."""
        return self.where(self.columns["detected"]) if "detected" in self.columns else self

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return (dict(zip(self.columns, row, strict=True)) for row in zip(*self.columns.values(), strict=True))


def plain_values(column: Array) -> list[Any]:
    """A column as JSON values: numbers to DIGITS significant digits, and None for what is not finite."""
    if column.dtype.kind != "f":
        return column.tolist()
    values = column.astype(np.float64)
    with np.errstate(all="ignore"):
        scale = 10.0 ** np.clip(DIGITS - 1 - np.floor(np.log10(np.abs(values))), 0, 300)
        return with_nulls(np.rint(values * scale) / scale)


def with_nulls(values: Array) -> list[Any]:
    """Numbers as they are, and None for what is not finite."""
    finite = np.isfinite(values)
    return values.tolist() if finite.all() else np.where(finite, values, np.array(None)).tolist()
