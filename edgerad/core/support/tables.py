"""Titled tables of figures, which the command line prints and a report shows."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from edgerad.core.support.text import printable, shown


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval, or None for all three where there was nothing to count."""

    value: float | None = None
    low: float | None = None
    high: float | None = None

    def __format__(self, style: str) -> str:
        figures = (format(figure, style or ".4f") for figure in (self.value, self.low, self.high))
        return "-" if self.value is None else "{} ({} to {})".format(*figures)

    def __str__(self) -> str:
        return format(self)


@dataclass(frozen=True)
class Table:
    """Rows of figures under a title, which the command line prints and a report shows."""

    title: str
    rows: Sequence[Mapping[str, Any]]
    note: str = ""
    headings: Mapping[str, str] = field(default_factory=dict)  # what people read in place of a column's name
    decimals: int | None = None  # of every figure, where the usual ones do not suit
    most_printed: int | None = None  # rows on a terminal; reports and programs get them all

    @property
    def is_series(self) -> bool:
        """Long and narrow, so that it is better set in columns."""
        return len(self.rows) > 15 and len(self.rows[0]) == 2

    def readable_rows(self) -> list[dict[str, Any]]:
        return [{self.headings.get(name, name): value for name, value in row.items()} for row in self.rows]

    def shown(self, value: object) -> str:
        is_figure = self.decimals is not None and isinstance(value, float | Estimate)
        return format(value, f".{self.decimals}f") if is_figure else shown(value)

    def text(self) -> str:
        lines = table_lines(printed := self.readable_rows()[: self.most_printed], self.shown)
        if more := len(self.rows) - len(printed):
            lines.append(f"and {more} more, which --report and --format csv list")
        if self.is_series:
            header, *body = lines
            height = -(-len(body) // 5)
            rows = [header] * 5, *(body[i::height] for i in range(height))
            lines = ["    ".join(parts) for parts in rows]
        notes = map(printable, self.note.split("\n"))
        return "\n".join(filter(None, [printable(self.title), *map(str.rstrip, lines), *notes])) + "\n"

    def flat_rows(self) -> list[dict[str, Any]]:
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
        names = column_names(rows)
        return [{name: row.get(name) for name in names} for row in rows]


def column_names(rows: Sequence[Mapping[str, Any]]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def table_lines(rows: Sequence[Mapping[str, Any]], show: Callable[[Any], str] = shown) -> list[str]:
    """A header, and a line for each row."""
    columns = {name: [show(name), *(show(row.get(name)) for row in rows)] for name in column_names(rows)}
    return aligned(columns, {})


def aligned(
    columns: Mapping[str, list[str]], widths: dict[str, int], right: Collection[str] = ()
) -> list[str]:
    """Columns of text as lines. `widths` grows to fit, so that a later call lines up with this one."""
    for name, cells in columns.items():
        widths[name] = max(widths.get(name, 0), max(map(len, cells)))
    layout = "  ".join(f"%{'' if name in right else '-'}{widths[name]}s" for name in columns)
    return [layout % row for row in zip(*columns.values(), strict=True)]
