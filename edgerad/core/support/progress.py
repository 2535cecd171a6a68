"""Progress of long work, shown only on a terminal."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
hidden = ContextVar("hidden", default=False)  # set in workers, whose bars would draw over each other


def progress(
    items: Iterable[T], label: str, total: float | None = None, size: Callable[[T], float] = lambda item: 1
) -> Iterator[T]:
    """Yield `items` under a bar on standard error. Each moves it by its `size`, out of `total`."""
    if hidden.get() or not sys.stderr.isatty():
        yield from items
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    console = Console(stderr=True, soft_wrap=True)
    # Data that is piped must not be drawn above the bar, since that would send it to standard error.
    with Progress(console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        task = bar.add_task(escape(label), total=total)
        for item in items:
            yield item
            bar.advance(task, size(item))
