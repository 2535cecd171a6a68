"""Gives every command that reads captures the same flags, from the fields of `ReadOptions`."""

import inspect
from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from typing import Annotated, Any

from edgerad.readers import ReadOptions


def with_read_options(command: Callable[..., None]) -> Callable[..., None]:
    """Put the reading flags in the place of a command's parameter `read_options: ReadOptions`."""
    import typer

    @wraps(command)
    def with_flags(**arguments: Any) -> None:
        given = {field.name: arguments.pop(f"read_{field.name}") for field in fields(ReadOptions)}
        command(**arguments, read_options=ReadOptions(**given))

    parameters = [p for p in inspect.signature(command).parameters.values() if p.name != "read_options"]
    for field in fields(ReadOptions):
        about = field.metadata
        option = typer.Option(about["flag"], metavar=about["metavar"], help=about["help"])
        annotation: Any = Annotated[field.type, option]
        parameters.append(
            inspect.Parameter(
                f"read_{field.name}", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
            )
        )
    with_flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_flags.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_flags
