"""`edgerad eval`."""

import logging
import sys
from collections.abc import Callable, Sequence
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Annotated, Any

import typer

from edgerad.cli.common import (
    Failures,
    Format,
    Jobs,
    ModelName,
    Pfa,
    Scheduler,
    Settings,
    decision_options,
    log,
    print_tables,
)
from edgerad.errors import needs_extra
from edgerad.model.loading import load_model
from edgerad.pipeline.inference import Inference
from edgerad.roles.reader import ReadOptions, with_read_options
from edgerad.support.files import check_writable
from edgerad.support.workers import Workers

LabelledData = Annotated[
    list[Path],
    typer.Argument(
        metavar="DATA...", help="Labelled captures or scenes; or chips in class folders or a CSV list."
    ),
]
Report = Annotated[Path | None, typer.Option(metavar="FILE.html", help="Also write a report with figures.")]


@with_read_options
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
        bool, typer.Option("--quick", help="Leave out a classifier's variants, and the SAR noise sweep.")
    ] = False,
    output_format: Format = "table",
    pfa: Pfa = None,
    settings: Settings = None,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    *,
    read_options: ReadOptions,
) -> None:
    """Measure a model on labelled data.

    Example: edgerad eval pier.onnx tuesday.sigmf-meta --report tuesday.html
    """
    from edgerad import offline
    from edgerad.offline.comparison import variants_table

    write_report = report_writer(report, [model, *data])
    loaded, workers = load_model(model, **decision_options(pfa, settings)), Workers(jobs, scheduler)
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
        write_report(
            f"Evaluation of {loaded.id}",
            f"{model}, tested on {listed(data)}.",
            tables,
            {loaded.id: evaluation},
        )
    failures.exit()


def report_writer(report: Path | None, inputs: Sequence[str | Path]) -> Callable[..., None] | None:
    """Checks before the long work that the report can be written, and keeps the warnings for it."""
    if report is None:
        return None
    check_writable(report, inputs, [".html", ".htm"])
    with needs_extra("train", "a report"):
        from edgerad.offline.report.page import write_report
    log.addHandler(kept := BufferingHandler(sys.maxsize))
    kept.setLevel(logging.WARNING)

    def write(title: str, data: str, *content: Any) -> None:
        write_report(report, title, data, [record.getMessage() for record in kept.buffer], *content)

    return write


def listed(paths: Sequence[Path]) -> str:
    return ", ".join(map(str, paths[:20])) + (f" and {len(paths) - 20} more" if len(paths) > 20 else "")
