"""Gives several commands the same flags, from the fields of a dataclass."""

import inspect
from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from typing import Annotated, Any

Command = Callable[..., None]


def with_flags(parameter: str, options: type[Any]) -> Callable[[Command], Command]:
    """Put a flag for each field of `options` in the place of a command's `parameter`.

    A field's metadata gives its `help`, and may give its `flag` and `metavar`.
    """

    def decorate(command: Command) -> Command:
        import typer

        flags = {}
        for field in fields(options):
            if "help" in (about := field.metadata):
                flag = about.get("flag", "--" + field.name.replace("_", "-"))
                option = typer.Option(flag, metavar=about.get("metavar"), help=about["help"])
                flags[field.name] = inspect.Parameter(
                    f"{parameter}_{field.name}",
                    inspect.Parameter.KEYWORD_ONLY,
                    default=field.default,
                    annotation=Annotated[field.type, option],
                )

        @wraps(command)
        def flagged(**arguments: Any) -> None:
            given = {name: arguments.pop(flag.name) for name, flag in flags.items()}
            command(**arguments, **{parameter: options(**given)})

        own = [p for p in inspect.signature(command).parameters.values() if p.name != parameter]
        flagged.__signature__ = inspect.Signature([*own, *flags.values()])  # type: ignore[attr-defined]
        flagged.__annotations__ = {p.name: p.annotation for p in [*own, *flags.values()]}
        return flagged

    return decorate
