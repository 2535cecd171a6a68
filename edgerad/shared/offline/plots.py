"""What the figures of every task share."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import count
from textwrap import fill
from typing import Any

from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font

from edgerad.core import Array, printable
from edgerad.core.offline import Evaluation

Captioned = tuple[str, str, Figure]  # title, note, figure


def label(name: str, most: int = 48) -> str:
    """A user's name, short enough for a legend. What the font lacks is escaped, since boxes look alike."""
    font = get_font(findfont(FontProperties()))
    text = "".join(c if font.get_char_index(ord(c)) else ascii(c)[1:-1] for c in printable(name))
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-(most // 2) :]}"


def labels(names: Iterable[str], most: int = 48) -> list[str]:
    """Names that stay distinct: where two would be cut alike, all keep more, on several lines."""
    whole = [label(name, 10**6) for name in names]
    length = next(n for n in count(most) if len({label(name, n) for name in whole}) == len({*whole}))
    return [fill(label(name, length), most) for name in whole]


def line_plot(
    curves: Mapping[str, tuple[Array, Array]], x_label: str, y_label: str, **settings: Any
) -> Figure:
    names = labels(curves)
    figure = Figure((8.5, max(4, 0.3 + 0.23 * sum(name.count("\n") + 1 for name in names))))  # for the legend
    axes = figure.subplots()
    lines = [axes.plot(x, y, marker="o" if len(x) < 12 else "", markersize=3)[0] for x, y in curves.values()]
    axes.set(xlabel=x_label, ylabel=y_label, **settings)
    axes.grid(alpha=0.25)
    if settings.get("xscale") == "log":
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter("")
    figure.legend(lines, names, loc="outside right upper", frameon=False)
    return figure


def annotated_matrix(
    axes: Any, colours: Array, texts: Array, rows: Any, columns: Any, **settings: Any
) -> None:
    axes.imshow(colours, **settings)
    axes.set_xticks(range(len(columns)), labels(columns, 24), rotation=45, ha="right")
    axes.set_yticks(range(len(rows)), labels(rows, 24))
    for row, line in enumerate(texts if len(rows) <= 30 else ()):
        for column, text in enumerate(line):
            dark = abs(colours[row, column]) > 0.6
            axes.text(column, row, text, ha="center", va="center", size=8, color="white" if dark else "black")


def loss_curves(evaluations: Mapping[str, Evaluation[Any]]) -> Iterator[Captioned]:
    losses = {name: e.model.header["training"]["notes"].get("loss") for name, e in evaluations.items()}
    curves: dict[str, Any] = {name: (range(len(loss)), loss) for name, loss in losses.items() if loss}
    if curves:
        yield "Loss at each iteration", "As recorded in training.", line_plot(curves, "iteration", "loss")
