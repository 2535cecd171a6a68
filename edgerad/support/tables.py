"""Titled tables of figures, which the command line prints and a report shows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from edgerad.data.records import Records
from edgerad.support.text import shown


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval, or None for all three where there was nothing to count."""

    value: float | None = None
    low: float | None = None
    high: float | None = None

    def __str__(self) -> str:
        return "-" if self.value is None else f"{self.value:.4f} ({self.low:.4f} to {self.high:.4f})"


@dataclass(frozen=True)
class Table:
    title: str
    rows: Sequence[Mapping[str, Any]]
    note: str = ""

    @property
    def is_series(self) -> bool:
        """Long and narrow, so that it is better folded."""
        return len(self.rows) > 15 and len(self.rows[0]) == 2

    def cells(self) -> list[list[str]]:
        """The header and each row, as a person reads them."""
        header = list(dict.fromkeys(name for row in self.rows for name in row))
        return [[*map(shown, header)], *([shown(row.get(name)) for name in header] for row in self.rows)]

    def text(self) -> str:
        cells = self.cells()
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)) for row in cells]
        if self.is_series:
            header, *body = lines
            height = -(-len(body) // 5)
            lines = [
                "    ".join(parts) for parts in ([header] * 5, *(body[i::height] for i in range(height)))
            ]
        return "\n".join(filter(None, [self.title, *map(str.rstrip, lines), self.note])) + "\n"

    def records(self) -> Records:
        """For programs: an estimate `pd` becomes `pd`, `pd_low` and `pd_high`."""
        rows = []
        for row in self.rows:
            flat: dict[str, Any] = {"table": self.title}
            for name, value in row.items():
                if isinstance(value, Estimate):
                    flat |= {name: value.value, f"{name}_low": value.low, f"{name}_high": value.high}
                else:
                    flat[name] = value
            rows.append(flat)
        names = dict.fromkeys(name for row in rows for name in row)
        return Records("figure", {name: [row.get(name) for row in rows] for name in names})
