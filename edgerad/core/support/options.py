"""Options that are declared once, with type, default and description, and checked when set."""

import math
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import MISSING, Field, dataclass, field, fields
from functools import cache
from pathlib import Path
from types import UnionType
from typing import Any, Literal, Self, TypeVar, Union, get_args, get_origin, get_type_hints

from edgerad.core.errors import UsageError
from edgerad.core.support.text import withheld

T = TypeVar("T")


def option(default: T, help: str, *, minimum: float = -math.inf, maximum: float = math.inf) -> T:
    """Declare a dataclass field as an option. Its annotation is its type; `Literal` gives choices."""
    metadata = {"help": help, "minimum": minimum, "maximum": maximum}
    if isinstance(default, dict | list):
        return field(default_factory=default.copy, metadata=metadata)  # type: ignore[return-value]
    return field(default=default, metadata=metadata)


@dataclass(kw_only=True)
class Configurable:
    """A dataclass whose fields are options, as a TOML table or a model file gives them."""

    def __post_init__(self) -> None:
        for declared in self.declared_options():
            name, limits = declared.name, declared.metadata
            value, kind = getattr(self, name), _type_hints(type(self))[name]  # type: ignore[arg-type]
            if not _is_of_type(value, kind):
                given = "one table" if isinstance(value, dict) else withheld(repr(value))
                raise UsageError(f"option {name} is {given}; give {_describe(kind)}")
            low, high = limits.get("minimum", -math.inf), limits.get("maximum", math.inf)
            if isinstance(value, int | float) and not low <= value <= high:
                raise UsageError(f"option {name} is {value}; give a number from {low:.10g} to {high:.10g}")
            if get_origin(kind) is tuple:
                setattr(self, name, tuple(value))

    @classmethod
    def declared_options(cls) -> list[Field[Any]]:
        return [declared for declared in fields(cls) if declared.init]

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        if any(isinstance(value, Field) for parent in cls.__mro__ for value in vars(parent).values()):
            raise UsageError(f"the class {cls.__name__} has options; put @dataclass(kw_only=True) above it")
        known = {declared.name: declared for declared in cls.declared_options()}
        for name in options:
            if name not in known:
                raise UsageError(
                    f"there is no option {withheld(name)!r}; choose from: {', '.join(known) or 'none'}"
                )
        for name, declared in known.items():
            if name not in options and declared.default is declared.default_factory is MISSING:
                raise UsageError(f"option {name} has no default; give it a value")
        return cls(**options)

    def options(self) -> dict[str, Any]:
        return {declared.name: getattr(self, declared.name) for declared in self.declared_options()}


def parse_settings(settings: Sequence[str]) -> dict[str, Any]:
    """Read `key=value` words. A value is TOML where it can be, and text otherwise."""
    parsed = {}
    for setting in settings:
        key, equals, text = setting.partition("=")
        if not equals:
            raise UsageError(f"{withheld(setting)!r} has no value; write KEY=VALUE")
        try:
            parsed[key.strip()] = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            parsed[key.strip()] = text
    return parsed


_type_hints = cache(get_type_hints)


def _is_of_type(value: object, kind: Any) -> bool:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return any(_is_of_type(value, argument) for argument in arguments)
    if origin is Literal:
        return value in arguments
    if origin in (list, tuple):
        return isinstance(value, list | tuple) and all(_is_of_type(item, arguments[0]) for item in value)
    if kind in (int, float):
        return isinstance(value, int | kind) and not isinstance(value, bool)
    return kind is Any or isinstance(value, origin or kind)


def _describe(kind: Any) -> str:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return " or ".join(_describe(argument) for argument in arguments if argument is not type(None))
    if origin is Literal:
        return f"one of {', '.join(map(repr, arguments))}"
    if origin is list and get_origin(arguments[0]) is dict:
        return "a list of tables, each under a heading in [[double brackets]]"
    if origin in (list, tuple):
        return f"a list, each item {_describe(arguments[0])}"
    words = {int: "a whole number", float: "a number", bool: "true or false", str: "text", Path: "a path"}
    return words.get(kind, "a table")
