"""`edgerad bench`."""

from typing import Annotated

import typer

from edgerad.core.cli.common import Format, ModelName, print_tables
from edgerad.core.cli.task_flags import TaskFlags, with_task_flags
from edgerad.core.model.loading import load_model


@with_task_flags("bench")
def bench(
    model: ModelName = "sea",
    seconds: Annotated[float, typer.Option(min=0.01, max=600, help="How long each trial lasts.")] = 2.0,
    output_format: Format = "table",
    *,
    flags: TaskFlags,
) -> None:
    """Say how much of a model's input this machine keeps up with. Needs no data.

    Example: edgerad bench sea --cells 4096
    """
    loaded = load_model(model)
    task = flags.checked_task(loaded.task)
    print_tables(task.part("capacity")(loaded, seconds, **flags.values(task, "bench")), output_format)
