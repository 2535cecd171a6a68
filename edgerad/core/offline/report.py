"""Lays out tables and figures as one HTML file that runs no script and fetches nothing."""

import base64
import io
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from itertools import starmap
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from edgerad.core.errors import naming
from edgerad.core.offline.evaluation import Evaluation
from edgerad.core.support.files import replacing
from edgerad.core.support.tables import Estimate, Table, column_names
from edgerad.core.support.text import printable

MOST_COLUMNS = 12  # that fit across A4; a wider table is continued below
SHORT_ROWS = 30  # a longer table may break across pages, and comes after the figures

STYLE: Any = {
    "axes.prop_cycle": cycler(linestyle=["-", "--", ":"])
    * cycler(color=matplotlib.colormaps["tab10"](range(10)).tolist()),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "figure.constrained_layout.use": True,
    "font.size": 9,
    "text.parse_math": False,  # a dollar sign in a user's name is text
}

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2630 }
body { max-width: 76rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.6rem; overflow-wrap: anywhere }
h2 { font-size: 1.1rem; font-weight: 600; margin: 2rem 0 .5rem; overflow-wrap: anywhere }
.wide { overflow-x: auto }
table { border-collapse: collapse; font-size: .85rem; font-variant-numeric: tabular-nums }
th, td { padding: .3rem .6rem; border-bottom: 1px solid #dde3e8; text-align: left; vertical-align: top }
th { background: #f1f4f7 }
td small { display: block; white-space: nowrap }
small, p { color: #586675 }
p { overflow-wrap: anywhere }
.warning { padding: .5rem .8rem; border-left: 4px solid #c2255c; background: #fdf0f4; color: #1c2630 }
tr > :first-child { position: sticky; left: 0; min-width: 5rem; max-width: 40vw; overflow-wrap: anywhere }
td:first-child { background: white }
.series { columns: 11rem }
section > p { white-space: pre-line }
@page { size: A4; margin: 14mm }
@media print {
  body { margin: 0; padding: 0; font-size: 9pt }
  h2 { font-size: 11pt; margin-top: 14pt; break-after: avoid }
  .whole, tr { break-inside: avoid }
  .wide { overflow: visible }
  img { max-width: 100%; max-height: 230mm; object-fit: contain; object-position: left }
  table { font-size: 7pt }
  th, td { padding: 2pt 3pt }
  td small { white-space: normal }
  .long { overflow-wrap: anywhere }
  tr > :first-child { position: static }
}
</style>
"""


def write_report(
    path: Path,
    title: str,
    about: Sequence[str],
    warnings: Sequence[str],
    tables: Sequence[Table],
    evaluations: Mapping[str, Evaluation[Any]],
) -> None:
    """Write what was done and what went wrong, the tables, then the named evaluations' figures."""
    heading = escape(printable(title))
    parts = [_HEAD, f"<title>{heading}</title>\n<h1>{heading}</h1>"]
    parts += (f"<p>{escape(printable(line))}</p>" for line in about)
    parts += (f'<p class="warning">{escape(printable(line))}</p>' for line in dict.fromkeys(warnings))
    parts += (_table(table) for table in tables if len(table.rows) <= SHORT_ROWS)
    with matplotlib.rc_context(STYLE):
        for first in [*evaluations.values()][:1]:
            parts += starmap(_figure, first.figures(evaluations))
    parts += (_table(table) for table in tables if len(table.rows) > SHORT_ROWS)
    with naming(path), replacing(path) as file:
        file.write("\n".join(parts).encode())


def _table(table: Table) -> str:
    def cell(value: object) -> str:
        text = escape(table.shown(value))
        if isinstance(value, Estimate) and value.value is not None:
            return text.replace(" (", " <small>(") + "</small>"
        return f'<span class="long">{text}</span>' if max(map(len, text.split(" "))) > 14 else text

    def row(tag: str, values: Iterable[object]) -> str:
        return f"<tr>{''.join(f'<{tag}>{cell(value)}</{tag}>' for value in values)}</tr>"

    names, parts = column_names(rows := table.readable_rows()), []
    for start in range(1, max(len(names), 2), MOST_COLUMNS - 1):
        some = names[:1] + names[start : start + MOST_COLUMNS - 1]
        lines = "\n".join(row("td", map(values.get, some)) for values in rows)
        kind = "series" if table.is_series else "wide"
        parts.append(f'<div class="{kind}"><table><thead>{row("th", some)}</thead>{lines}</table></div>')
    return _section(table.title, "<br>".join(parts), table.note, len(rows) * len(parts) <= SHORT_ROWS)


def _section(title: str, body: str, note: str, is_whole: bool) -> str:
    """A whole one is printed on one page."""
    heading, below = escape(printable(title)), escape("\n".join(map(printable, note.split("\n"))))
    return f'<section class="{"whole" * is_whole}"><h2>{heading}</h2>{body}<p>{below}</p></section>'


def _figure(title: str, note: str, figure: Figure) -> str:
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=150, metadata={"Software": None})
    source = base64.b64encode(image.getvalue()).decode()
    name, width = escape(printable(title)), round(100 * figure.get_figwidth())
    tag = f'<img alt="{name}" width="{width}" src="data:image/png;base64,{source}">'
    # A figure scrolls on a narrow screen, since shrinking it would leave its text unreadable.
    return _section(title, f'<div class="wide">{tag}</div>', note, True)
