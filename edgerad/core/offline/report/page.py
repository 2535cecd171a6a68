"""Lays out tables and figures as one HTML file that runs no script and fetches nothing."""

import base64
import io
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from itertools import chain, starmap
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from edgerad.core.errors import naming
from edgerad.core.offline.evaluation import Evaluation
from edgerad.core.offline.report.plots import STYLE, loss_curves
from edgerad.core.support.files import replacing
from edgerad.core.support.tables import Estimate, Table, column_names
from edgerad.core.support.text import printable, shown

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
h2, summary { font-size: 1.1rem; font-weight: 600; margin: 2rem 0 .5rem; overflow-wrap: anywhere }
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
</style>
"""


def write_report(
    path: Path,
    title: str,
    data: str,
    warnings: Sequence[str],
    tables: Sequence[Table],
    evaluations: Mapping[str, Evaluation[Any]],
) -> None:
    """Write what data was used and what went wrong, the tables, then the named evaluations' figures."""
    heading = escape(printable(title))
    parts = [_HEAD, f"<title>{heading}</title>\n<h1>{heading}</h1>", f"<p>{escape(printable(data))}</p>"]
    parts += (f'<p class="warning">{escape(printable(line))}</p>' for line in dict.fromkeys(warnings))
    parts += map(_table, tables)
    with matplotlib.rc_context(STYLE):
        figures = chain(next(iter(evaluations.values())).figures(evaluations), loss_curves(evaluations))
        parts += starmap(_figure, figures)
    with naming(path), replacing(path) as file:
        file.write("\n".join(parts).encode())


def _table(table: Table) -> str:
    def row(tag: str, values: Iterable[object]) -> str:
        return f"<tr>{''.join(f'<{tag}>{_cell(value)}</{tag}>' for value in values)}</tr>"

    names = column_names(rows := table.readable_rows())
    lines = "\n".join([row("th", names), *(row("td", map(values.get, names)) for values in rows)])
    body = f'<div class="wide"><table>{lines}</table></div><p>{escape(table.note)}</p>'
    if table.is_series:
        return f"<details><summary>{escape(table.title)}</summary>{body}</details>"
    return f"<h2>{escape(table.title)}</h2>{body}"


def _cell(value: object) -> str:
    if isinstance(value, Estimate) and value.value is not None:
        return f"{value.value:.4f} <small>{value.interval}</small>"
    return escape(shown(value))


def _figure(title: str, note: str, figure: Figure) -> str:
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=150, metadata={"Software": None})
    source = base64.b64encode(image.getvalue()).decode()
    name, width = escape(printable(title)), round(100 * figure.get_figwidth())
    tag = f'<img alt="{name}" width="{width}" src="data:image/png;base64,{source}">'
    # A figure scrolls on a narrow screen, since shrinking it would leave its text unreadable.
    return f'<h2>{name}</h2><div class="wide">{tag}</div><p>{escape(printable(note))}</p>'
