"""`edgerad eval`."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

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
from edgerad.errors import EdgeradError, needs_extra
from edgerad.model.loading import load_model
from edgerad.roles.reader import ReadOptions, with_read_options
from edgerad.support.files import check_writable
from edgerad.support.tables import Table
from edgerad.support.workers import Workers

if TYPE_CHECKING:
    from edgerad.offline import Evaluation

LabelledData = Annotated[
    list[Path],
    typer.Argument(metavar="DATA...", help="Labelled captures; or a folder of class folders, or a CSV list."),
]
Report = Annotated[Path | None, typer.Option(metavar="FILE.html", help="Also write a report with figures.")]


@with_read_options
def evaluate(
    model: ModelName,
    data: LabelledData,
    report: Report = None,
    train: Annotated[
        list[Path] | None,
        typer.Option(metavar="CAPTURE", help="Train the time-only and frequency-only variants on this."),
    ] = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Leave out those variants, and the SAR noise sweep.")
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

    write_report = report_writer(report, [model, *data])
    loaded, workers = load_model(model, **decision_options(pfa, settings)), Workers(jobs, scheduler)
    evaluation = offline.evaluate(loaded, data, read_options, workers, noise=not quick)
    failures, tables = Failures(), evaluation.tables()
    failures.report(evaluation.errors)
    if evaluation.captures and not quick:
        tables[2:2] = _domain_tables(evaluation, train or [], read_options, workers)
    print_tables(tables, output_format)
    if write_report and tables:
        write_report(f"Evaluation of {loaded.id}", tables, {loaded.id: evaluation})
    failures.exit()


def report_writer(report: Path | None, inputs: Sequence[str | Path]) -> Callable[..., None] | None:
    """Checks, before the long work, that the report can be written."""
    if report is None:
        return None
    check_writable(report, inputs, [".html", ".htm"])
    with needs_extra("train", "a report"):
        from edgerad.offline.report.page import write_report
    return partial(write_report, report)


def _domain_tables(
    evaluation: "Evaluation", train: list[Path], read_options: ReadOptions, workers: Workers
) -> list[Table]:
    from edgerad import offline

    captures = [outcome.capture for outcome in evaluation.captures]
    if "features" not in evaluation.model.header["stages"]["classifier"]["options"]:
        return []
    try:
        variants = offline.domain_variants(offline.recipe_of(evaluation.model))
        data, test = (train, captures) if train else (captures, [])
        comparison = offline.compare(
            variants, offline.make_splits("sea", data, test, read_options=read_options), workers
        )
        if comparison.errors:
            raise comparison.errors[0]
    except EdgeradError as error:
        if train:
            raise
        log.warning("time-only and frequency-only features were not compared: %s", error)
        return []
    trained_on = "the training data" if train else "the first 70% of each capture"
    return [comparison.table(f"Feature domains, each trained afresh on {trained_on}")]
