"""Gives several commands the same flags, from the fields of a dataclass."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import Field, field, fields
from functools import wraps
from typing import Annotated, Any

Command = Callable[..., None]


def flag_field(name: str, metavar: str | None, help: str, *tasks: str, **limits: float) -> Any:
    """A dataclass field that is None unless its flag is given. With `tasks`, it is for those alone.

    `limits` are its `minimum` and `maximum`.
    """
    metadata = {"flag": name, "metavar": metavar, "help": help, "tasks": tasks, **limits}
    return field(default=None, metadata=metadata)


def flag_name(declared: Field[Any]) -> str:
    return declared.metadata.get("flag", "--" + declared.name.replace("_", "-"))


def flag_fields(options: type[Any], task: str | None = None) -> list[Field[Any]]:
    """The fields that have a `help`. A task that any of them names gets only those that are for it."""
    found = [declared for declared in fields(options) if "help" in declared.metadata]
    if not any(task in declared.metadata.get("tasks", ()) for declared in found):
        return found
    return [declared for declared in found if task in (declared.metadata.get("tasks") or (task,))]


def flag_parameter(name: str, declared: Field[Any], heading: str | None = None) -> inspect.Parameter:
    """The command's parameter for a field. In `--help` it stands under `heading`."""
    import typer

    about = declared.metadata
    limits = {key[:3]: about[key] for key in ("minimum", "maximum") if "flag" in about and key in about}
    option = typer.Option(
        flag_name(declared),
        metavar=about.get("metavar"),
        help=about["help"],
        rich_help_panel=heading,
        **limits,
    )
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(
        name, kind, default=declared.default, annotation=Annotated[declared.type, option]
    )


def with_parameters(
    command: Command,
    parameter: str,
    flags: Mapping[Any, inspect.Parameter],
    make: Callable[[dict[Any, Any]], Any],
) -> Command:
    """The command with `flags` in the place of `parameter`, which gets what `make` makes of their values."""

    @wraps(command)
    def flagged(**arguments: Any) -> None:
        given = {key: arguments.pop(flag.name) for key, flag in flags.items()}
        command(**arguments, **{parameter: make(given)})

    own = [p for p in inspect.signature(command).parameters.values() if p.name != parameter]
    flagged.__signature__ = inspect.Signature([*own, *flags.values()])  # type: ignore[attr-defined]
    flagged.__annotations__ = {p.name: p.annotation for p in [*own, *flags.values()]}
    return flagged


def with_flags(parameter: str, options: type[Any], task: str | None = None) -> Callable[[Command], Command]:
    """Put a flag for each field of `options`, or each that is for `task`, in the place of a `parameter`.

    A field's metadata gives its `help`, and may give its `flag` and `metavar`.
    """

    def decorate(command: Command) -> Command:
        flags = {f.name: flag_parameter(f"{parameter}_{f.name}", f) for f in flag_fields(options, task)}
        return with_parameters(command, parameter, flags, lambda given: options(**given))

    return decorate
