"""`edgerad inspect`."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from edgerad.cli import inspection
from edgerad.cli.common import log
from edgerad.data.capture import Capture
from edgerad.data.chips import Chip
from edgerad.errors import InputError, UsageError, naming
from edgerad.model.loading import model_path
from edgerad.registry import plugins
from edgerad.roles.reader import NoPrfError, ReadOptions, WrongTaskError, with_read_options
from edgerad.sources import find_captures, find_chips, open_capture, open_chip
from edgerad.sources.chips.lists import is_list_name
from edgerad.support.files import check_writable


@with_read_options
def inspect(
    name: Annotated[
        str, typer.Argument(metavar="FILE", help="A model, a capture, a chip, a folder or a CSV list.")
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print all of it, as JSON.")] = False,
    picture: Annotated[
        Path | None,
        typer.Option(metavar="FILE.png", help="Draw a chip, or range and Doppler against time."),
    ] = None,
    cell: Annotated[
        int | None,
        typer.Option(metavar="N", help="The Doppler picture's cell; else a target's, or the strongest."),
    ] = None,
    *,
    read_options: ReadOptions,
) -> None:
    """Describe a model, a capture or a chip.

    Example: edgerad inspect pier.sigmf-meta --picture pier.png
    """
    if picture:
        check_writable(picture, inputs=[name])
    description, subject = _described(name, read_options, needs_prf=picture is not None)
    if picture and subject is None:
        raise UsageError(f"{name}: only a capture or a chip can be drawn; leave out --picture")
    if picture and subject is not None:
        from edgerad.tasks.sea.pictures import save_pictures

        save_pictures(subject, picture, cell)
        log.info("wrote %s", picture)
    description = {"file": name} | description
    print(json.dumps(description, indent=2) if as_json else "\n".join(inspection.readable(description)))


def _described(
    name: str, options: ReadOptions, needs_prf: bool
) -> tuple[inspection.Description, Capture | Chip | None]:
    path = Path(name)
    if path.suffix.lower() == ".onnx" or (name in plugins().offers("model") and not path.is_file()):
        with naming(name):
            return inspection.describe_model(model_path(name)), None
    if path.is_dir():
        return _folder(path), None
    try:
        capture = open_capture(path, options)
        return inspection.describe_capture(capture), capture
    except NoPrfError as error:
        if needs_prf:
            raise
        log.warning("%s to use it", error)
        return inspection.describe_capture(
            open_capture(path, replace(options, prf_hz=1)), knows_prf=False
        ), None
    except WrongTaskError:
        if is_list_name(path):
            return inspection.describe_chips(find_chips(path)), None
        chip = open_chip(path)
        return inspection.describe_chip(chip, path), chip


def _folder(path: Path) -> inspection.Description:
    """Its chips by class, or else its captures. The first file tells, as .npy and .mat can be either."""
    entries = []
    try:
        entries = find_chips(path)
        open_chip(entries[0].path)
    except WrongTaskError:
        return {"kind": "captures", "captures": [{"file": str(file)} for file in find_captures(path)]}
    except InputError as error:
        if not entries:
            raise
        log.warning("%s", error)
    return inspection.describe_chips(entries)
