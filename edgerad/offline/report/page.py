"""Lays out tables and figures as one HTML file that runs no script and fetches nothing."""

import base64
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from edgerad.errors import naming
from edgerad.offline.evaluation.evaluate import Evaluation
from edgerad.offline.report.plots import STYLE, Captioned, loss_curves
from edgerad.support.files import replacing
from edgerad.support.tables import Table
from edgerad.support.text import printable
from edgerad.tasks.sar import figures as sar_figures
from edgerad.tasks.sea import figures as sea_figures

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
img { max-width: 100%; height: auto }
</style>
"""


def write_report(
    path: Path,
    title: str,
    tables: Sequence[Table],
    evaluations: Mapping[str, Evaluation],
) -> None:
    """Write the tables, then the named evaluations' figures."""
    heading = escape(printable(title))
    parts = [_HEAD, f"<title>{heading}</title>\n<h1>{heading}</h1>", *map(_table, tables)]
    with matplotlib.rc_context(STYLE):
        parts += [_figure(*captioned) for captioned in _figures(evaluations)]
    with naming(path), replacing(path) as file:
        file.write("\n".join(parts).encode())


def _figures(evaluations: Mapping[str, Evaluation]) -> Iterator[Captioned]:
    if any(evaluation.captures for evaluation in evaluations.values()):
        yield from sea_figures.figures(evaluations)
    else:
        yield from sar_figures.figures(evaluations)
    yield from loss_curves(evaluations)


def _table(table: Table) -> str:
    def row(tag: str, cells: Iterable[str]) -> str:
        return f"<tr>{''.join(f'<{tag}>{cell}</{tag}>' for cell in cells)}</tr>"

    def cell(text: str) -> str:
        figure, bracket, interval = text.partition(" (")
        return (
            f"{escape(figure)} <small>({escape(interval)}</small>"
            if " to " in interval and bracket
            else escape(text)
        )

    header, *rows = table.cells()
    lines = "\n".join([row("th", map(escape, header)), *(row("td", map(cell, cells)) for cells in rows)])
    body = f'<div class="wide"><table>{lines}</table></div><p>{escape(table.note)}</p>'
    if table.is_series:
        return f"<details><summary>{escape(table.title)}</summary>{body}</details>"
    return f"<h2>{escape(table.title)}</h2>{body}"


def _figure(title: str, note: str, figure: Figure) -> str:
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=150, metadata={"Software": None})
    source = base64.b64encode(image.getvalue()).decode()
    name, width = escape(printable(title)), round(100 * figure.get_figwidth())
    tag = f'<img alt="{name}" width="{width}" src="data:image/png;base64,{source}">'
    return f"<h2>{name}</h2>{tag}<p>{escape(printable(note))}</p>"
