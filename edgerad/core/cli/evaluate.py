"""`edgerad eval`."""

import logging
import shlex
import sys
from collections.abc import Callable, Mapping, Sequence
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Annotated, Any

import typer

from edgerad.core.cli.common import (
    Failures,
    Format,
    Jobs,
    ModelName,
    Pfa,
    Scheduler,
    Settings,
    decision_options,
    print_tables,
)
from edgerad.core.cli.task_flags import TaskFlags, with_task_flags
from edgerad.core.errors import UsageError, log, needs_extra
from edgerad.core.model.loading import load_model
from edgerad.core.pipeline.inference import Inference
from edgerad.core.support.files import check_writable
from edgerad.core.support.text import first_few
from edgerad.core.support.workers import Workers

LabelledData = Annotated[
    list[Path],
    typer.Argument(metavar="DATA...", help="Labelled files, folders or lists."),
]
Report = Annotated[Path | None, typer.Option(metavar="FILE.html", help="Also write a report with figures.")]


@with_task_flags("read")
def evaluate(
    model: ModelName,
    data: LabelledData,
    report: Report = None,
    train: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="DATA", help="Train the variants that a classifier offers for comparison on this."
        ),
    ] = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Leave out a classifier's variants, and a task's slow sweeps.")
    ] = False,
    output_format: Format = "table",
    pfa: Pfa = None,
    settings: Settings = None,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    *,
    flags: TaskFlags,
) -> None:
    """Measure a model on labelled data.

    Example: edgerad eval pier.onnx tuesday.sigmf-meta --report tuesday.html
    """
    from edgerad.core import offline
    from edgerad.core.offline.comparison import variants_table

    write_report = report_writer(report, [model, *data])
    loaded, workers = load_model(model, **decision_options(pfa, settings)), Workers(jobs, scheduler)
    read_options = flags.options(flags.checked_task(loaded.task), "read")
    evaluation = offline.evaluate(loaded, data, read_options, workers, noise=not quick)
    failures = Failures()
    failures.report(evaluation.errors)
    if evaluation.outcomes and not quick:
        inference = Inference(loaded, read_options, workers)
        if variants := variants_table(inference, evaluation.inputs(data), train or []):
            evaluation.measures["variants"] = variants
    tables = evaluation.tables()
    print_tables(tables, output_format)
    if write_report and tables:
        about = [f"{model}, tested on {listed(data)}.", made_with(settings, flags.given, pfa=pfa)]
        write_report(f"Evaluation of {loaded.id}", about, tables, {loaded.id: evaluation})
    failures.exit()


def report_writer(report: Path | None, inputs: Sequence[str | Path]) -> Callable[..., None] | None:
    """Checks before the long work that the report can be written, and keeps the warnings for it.

    It gives `write(title, paragraphs, tables, evaluations)`, which draws the named evaluations' figures.
    """
    if report is None:
        return None
    check_writable(report, inputs, [".html", ".htm"])
    if report.suffix.lower() not in ("", ".html", ".htm"):
        raise UsageError(
            f"{report}: a report is HTML; name it .html, and print that from a browser for a PDF"
        )
    with needs_extra("train", "a report"):
        from edgerad.core.offline.report import write_report
    log.addHandler(kept := BufferingHandler(sys.maxsize))
    kept.setLevel(logging.WARNING)

    def write(title: str, about: Sequence[str], *content: Any) -> None:
        write_report(report, title, about, [record.getMessage() for record in kept.buffer], *content)

    return write


def made_with(settings: list[str] | None, flags: Mapping[tuple[str, str], Any], **named: Any) -> str:
    """The options that bear on a report's figures, as they would be typed."""
    given = [(flag, value) for (_, flag), value in flags.items()] + [
        ("--set", word) for word in settings or []
    ]
    given += [(f"--{name}", value) for name, value in named.items() if value is not None]
    words = [flag if value is True else f"{flag} {shlex.quote(str(value))}" for flag, value in given]
    return f"Made with {' '.join(words) or 'the default options'}"


def listed(paths: Sequence[Path]) -> str:
    return first_few(paths, 20)
