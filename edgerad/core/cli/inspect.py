"""`edgerad inspect`."""

import json
from itertools import product
from pathlib import Path
from typing import Annotated

import typer

from edgerad.core.cli import inspection
from edgerad.core.cli.task_flags import TaskFlags, with_task_flags
from edgerad.core.errors import InputError, log, naming
from edgerad.core.model.loading import model_path
from edgerad.core.registry import plugins
from edgerad.core.roles.reader import WrongTaskError
from edgerad.core.roles.task import Task
from edgerad.core.support.files import check_writable
from edgerad.core.support.pictures import cannot_draw, picture_at


@with_task_flags("inspect", "read")
def inspect(
    name: Annotated[
        str, typer.Argument(metavar="FILE", help="A model, a file of samples, a folder or a list.")
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print the whole description as JSON.")] = False,
    picture: Annotated[Path | None, typer.Option(metavar="FILE.png", help="Draw a file of samples.")] = None,
    *,
    flags: TaskFlags,
) -> None:
    """Describe a model or an input.

    Example: edgerad inspect pier.sigmf-meta --picture pier.png
    """
    path = Path(name)
    is_model = path.suffix.lower() == ".onnx" or (name in plugins().offers("model") and not path.is_file())
    if picture:
        check_writable(picture, inputs=[name])
        if is_model:
            raise cannot_draw(name)
    if is_model:
        with naming(name):
            description = inspection.describe_model(model_path(name))
    else:
        task, description = _described(path, flags)
        if picture:
            with picture_at(picture) as figure:
                task.part("draw")(figure, path, flags.options(task, "read"), **flags.values(task, "inspect"))
            log.info("wrote %s", picture)
    description = {"file": name} | description
    print(json.dumps(description, indent=2) if as_json else "\n".join(inspection.readable(description)))


def _described(path: Path, flags: TaskFlags) -> tuple[Task, inspection.Description]:
    """The first task that recognises the path, and its description of it."""
    errors = []
    for part, task in product(("describe", "describe_any"), plugins().tasks()):
        if part not in task.parts:
            continue
        try:
            if (description := task.part(part)(path, flags.options(task, "read"))) is not None:
                return task, description
        except InputError as error:
            if not (isinstance(error, WrongTaskError) or path.is_dir()):
                raise
            errors.append(error)
    raise min(errors, key=lambda error: isinstance(error, WrongTaskError))
