"""`edgerad infer`."""

from pathlib import Path
from typing import Annotated

import typer

from edgerad.cli.common import Everything, Failures, Format, ModelName, Pfa, Prf, Settings, decision_options
from edgerad.inference import infer_records
from edgerad.model import load_model
from edgerad.readers import ReadOptions
from edgerad.registry import plugins


def infer(
    model: ModelName,
    inputs: Annotated[
        list[str], typer.Argument(metavar="INPUT...", help="Captures, chips, folders or CSV lists.")
    ],
    output_format: Format = "table",
    everything: Everything = False,
    pfa: Pfa = None,
    settings: Settings = None,
    prf: Prf = None,
) -> None:
    """Run a model on captures or SAR chips.

    Example: edgerad infer sea pier.sigmf-meta --pfa 0.001 --format jsonl
    """
    loaded = load_model(model, **decision_options(pfa, settings))
    sink, failures = plugins().create("sink", output_format, {}), Failures()
    for records in failures.sifted(infer_records(loaded, [*map(Path, inputs)], everything, ReadOptions(prf))):
        sink.write(records)
    failures.exit()
