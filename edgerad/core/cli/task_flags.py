"""The flags that the installed tasks bring to a command, and a `--help` that groups them by task."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import Field, dataclass
from typing import Any

from typer.core import TyperCommand

from edgerad.core.errors import UsageError
from edgerad.core.registry import plugins
from edgerad.core.roles.task import Task, new_options
from edgerad.core.support.flags import Command, flag_fields, flag_name, flag_parameter, with_parameters


@dataclass(frozen=True)
class TaskFlags:
    """The values of the tasks' flags that were given, by each one's purpose and name."""

    given: Mapping[tuple[str, str], Any]

    def values(self, task: Task, purpose: str) -> dict[str, Any]:
        """Those that are this task's, by the fields of its options."""
        own = {(purpose, flag_name(declared)): declared.name for declared in _fields(task, purpose)}
        return {own[key]: value for key, value in self.given.items() if key in own}

    def options(self, task: Task, purpose: str) -> Any:
        return new_options(task, purpose, self.values(task, purpose))

    def framing(self, task: Task) -> dict[str, Any]:
        return self.values(task, "recipe")

    def checked_task(self, name: str) -> Task:
        """The task of this name. A flag of another task is refused, as it would do nothing."""
        task = plugins().task(name)
        for purpose, flag in self.given:
            if flag not in map(flag_name, _fields(task, purpose)):
                raise UsageError(f"{flag} is not for {task.takes}; leave it out")
        return task


def with_task_flags(*purposes: str) -> Callable[[Command], Command]:
    """Put every task's flags for these purposes in the place of a command's `flags`, a `TaskFlags`."""

    def decorate(command: Command) -> Command:
        tasks, owners = plugins().tasks(), defaultdict[tuple[str, str], dict[str, Field[Any]]](dict)
        for purpose in purposes:
            for task in tasks:
                for declared in _fields(task, purpose):
                    owners[purpose, flag_name(declared)][task.takes] = declared
        flags = {
            key: flag_parameter(f"flag_{number}", next(iter(by_task.values())), _heading([*by_task]))
            for number, (key, by_task) in enumerate(owners.items())
        }

        def those_given(values: dict[tuple[str, str], Any]) -> TaskFlags:
            return TaskFlags({key: value for key, value in values.items() if value != flags[key].default})

        return with_parameters(command, "flags", flags, those_given)

    return decorate


class GroupedHelp(TyperCommand):
    """Lists a command's own options, and then each task's under its heading."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Of two files, the parser would keep the last, and say nothing of the other."""
        given = [word.partition("=")[0] for word in args if word.startswith("--")]
        for flag in (flag for p in self.params if (p.metavar or "").startswith("FILE") for flag in p.opts):
            if given.count(flag) > 1:
                raise UsageError(f"{flag} is given twice; give one file")
        return super().parse_args(ctx, args)

    def format_options(self, ctx: Any, formatter: Any) -> None:
        groups: dict[str, list[tuple[str, str]]] = {"Arguments": [], "Options": []}
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                usual = "Arguments" if parameter.param_type_name == "argument" else "Options"
                groups.setdefault(getattr(parameter, "rich_help_panel", None) or usual, []).append(record)
        for heading, records in groups.items():
            if records:
                with formatter.section(heading):
                    formatter.write_dl(records)


def _fields(task: Task, purpose: str) -> list[Field[Any]]:
    return flag_fields(task.options[purpose], task.name) if purpose in task.options else []


def _heading(inputs: list[str]) -> str:
    return "For " + " and ".join(filter(None, (", ".join(inputs[:-1]), inputs[-1])))
