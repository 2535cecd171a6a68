"""`edgerad inspect`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from edgerad.cli import inspection
from edgerad.cli.common import log
from edgerad.errors import InputError, UsageError, naming
from edgerad.model.loading import model_path
from edgerad.registry import plugins
from edgerad.roles.reader import ReadOptions, WrongTaskError, with_read_options
from edgerad.roles.task import Task
from edgerad.sources import reader_for
from edgerad.sources.chips.lists import is_list_name
from edgerad.sources.raw.description import description_of
from edgerad.support.files import check_writable
from edgerad.support.pictures import picture_at


@with_read_options
def inspect(
    name: Annotated[
        str, typer.Argument(metavar="FILE", help="A model, a capture, a chip, a scene, a folder or a list.")
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print the whole description as JSON.")] = False,
    picture: Annotated[
        Path | None,
        typer.Option(metavar="FILE.png", help="Draw a chip or a scene, or range and Doppler against time."),
    ] = None,
    cell: Annotated[
        int | None,
        typer.Option(metavar="N", help="The Doppler picture's cell; else a target's, or the strongest."),
    ] = None,
    *,
    read_options: ReadOptions,
) -> None:
    """Describe a model, a capture, a chip or a scene.

    Example: edgerad inspect pier.sigmf-meta --picture pier.png
    """
    path = Path(name)
    if path.is_dir() and len(recordings := [*filter(description_of, path.iterdir())]) == 1:
        path = recordings[0]  # a vendor's folder stands for its one recording
    is_model = path.suffix.lower() == ".onnx" or (name in plugins().offers("model") and not path.is_file())
    if picture:
        check_writable(picture, inputs=[name])
        if is_model or path.is_dir() or (is_list_name(path) and not reader_for(path)):
            raise UsageError(
                f"{name}: only one file of samples can be drawn; name one, or leave out --picture"
            )
    if is_model:
        with naming(name):
            description = inspection.describe_model(model_path(name))
    else:
        task, description = _described(path, read_options)
        if picture:
            with picture_at(picture) as figure:
                task.part("draw")(figure, path, read_options, cell)
            log.info("wrote %s", picture)
    description = {"file": name} | description
    print(json.dumps(description, indent=2) if as_json else "\n".join(inspection.readable(description)))


def _described(path: Path, options: ReadOptions) -> tuple[Task, inspection.Description]:
    """The first task that recognises the path, and its description of it."""
    errors = []
    for task in (task for task in plugins().tasks() if "describe" in task.parts):
        try:
            if (description := task.part("describe")(path, options)) is not None:
                return task, description
        except InputError as error:
            if not (isinstance(error, WrongTaskError) or path.is_dir()):
                raise
            errors.append(error)
    raise min(errors, key=lambda error: isinstance(error, WrongTaskError))
