"""Reads [[rules]] tables and applies them in their order, for files and live streams alike."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Self

from edgerad.core.data.records import Records
from edgerad.core.data.verdicts import Verdicts
from edgerad.core.errors import UsageError, log, naming
from edgerad.core.pipeline.tracking import Tracking, trackers_for
from edgerad.core.registry import plugins
from edgerad.core.roles.rule import Rule
from edgerad.core.roles.task import Task
from edgerad.core.support.files import read_toml

Tables = Sequence[Mapping[str, Any]]  # each has a rule's `name`, and its options


def rule_tables(given: str | PathLike[str] | Tables | None) -> Tables:
    """The tables themselves, or those of a TOML file, which may be the settings of `run`."""
    if not isinstance(given, str | PathLike):
        return [given] if isinstance(given, Mapping) else given or ()
    with naming(given):
        tables = (others := read_toml(Path(given))).pop("rules", None)
        if not (tables and isinstance(tables, list) and all(isinstance(table, dict) for table in tables)):
            raise UsageError("it holds no rules; begin each with the line [[rules]]")
        if others and "model" not in others:  # a misspelt table would be a rule that is left out
            raise UsageError(f"{min(others)!r} in it is no rule; begin each with the line [[rules]]")
        if unused := ", ".join(key for key in ("pfa", "decision", "tracker") if key in others):
            log.warning("%s: only its rules are used, and not its %s; give those with --set", given, unused)
        return [anchored(table, Path(given).parent) for table in tables]


def anchored(table: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """The table, checked, with its paths made relative to `folder`."""

    def beside(value: Any) -> Any:
        if isinstance(value, list):
            return [*map(beside, value)]
        return str(folder / os.path.expanduser(value)) if isinstance(value, str) else value  # noqa: PTH111

    files = _new_rule(table).files
    return {key: beside(value) if key in files else value for key, value in table.items()}


def rule_kinds() -> list[str]:
    """The kinds of record that the installed rules add."""
    return [*dict.fromkeys(kind for offer in plugins().offers("rule").values() for kind in offer.item.gives)]


def _new_rule(table: Mapping[str, Any]) -> Rule:
    own = dict(table)
    if not (name := own.pop("name", None)):
        raise UsageError('a rule has no name; give it one, such as name = "known"')
    return plugins().create("rule", str(name), own)


class Rules:
    """Rules that are open until `close`. A copy that is sent to a worker opens its own."""

    def __init__(self, tables: Tables = (), is_live: bool = False) -> None:
        self._tables, self._is_live = tables, is_live
        self._opened: list[Rule] = []
        self._of_inputs: dict[str, Rule] = {}
        try:
            self.rules = [*map(self._open, tables)]
        except BaseException:
            self.close()
            raise

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._tables, self._is_live)

    def check(self, task: Task, kinds: Iterable[str]) -> None:
        """Refuse a rule that would do nothing, where there are only records of these kinds."""
        present = set(kinds)
        for rule in self.rules:
            if task.name not in rule.tasks:
                raise UsageError(f"rule {rule.name}: it is not for {task.takes}; leave it out")
            if not any(map(rule.takes, present)):
                lacks_tracks = rule.takes("track") and trackers_for(task.name)
                remedy = "ask for tracks, as infer --alarms does" if lacks_tracks else "check its options"
                raise UsageError(f"rule {rule.name}: there are no records that it takes; {remedy}")
            present.update(rule.gives)

    def for_input(self, opened: object, meanwhile: Callable[[], None] = lambda: None) -> Self:
        """These rules, after those that the input brings from its options for reading."""
        tables = getattr(opened, "rules", None) or ()
        for table in tables:
            if repr(table) not in self._of_inputs:
                self._of_inputs[repr(table)] = self._open(table)
        both = object.__new__(type(self))
        vars(both).update(vars(self), rules=[self._of_inputs[repr(table)] for table in tables] + self.rules)
        for rule in both.rules:
            rule.meanwhile = meanwhile
        return both

    def take(self, kind: str) -> bool:
        return any(rule.takes(kind) for rule in self.rules)

    def on_verdicts(self, verdicts: Verdicts, records: Records) -> list[Records]:
        """What becomes of the verdicts' records. The verdicts keep it too, for pictures and counts."""
        if not self.take(records.kind):
            return [records]
        verdicts.ruled[:] = self._applied(records, verdicts)
        return verdicts.ruled

    def on_tracks(self, tracking: Tracking, name: str) -> list[Records]:
        """What becomes of the events that the tracker has given since the last call."""
        return [
            records
            for events, verdicts in tracking.take_with_verdicts(name)
            if len(events) or any(rule.is_waiting for rule in self.rules)
            for records in self._applied(events, verdicts)
            if len(records)
        ]

    def finish(self) -> list[Records]:
        """End an input or a stream. What a rule gives then goes through the later ones."""
        batches: list[Records] = []
        for rule in self.rules:
            with naming(f"rule {rule.name}"):
                batches = [*_through(rule, batches, None), *filter(len, rule.finish())]
        return batches

    @property
    def fault(self) -> str | None:
        return next((f"rule {rule.name}: {fault}" for rule in self._opened if (fault := rule.fault)), None)

    def close(self) -> None:
        while self._opened:
            self._opened.pop().close()

    def _open(self, table: Mapping[str, Any]) -> Rule:
        rule = _new_rule(table)
        rule.is_live = self._is_live
        rule.open()
        self._opened.append(rule)
        return rule

    def _applied(self, records: Records, verdicts: Verdicts | None) -> list[Records]:
        batches = [self._filtered(records, verdicts)]
        for rule in self.rules:
            given = _through(rule, batches, verdicts)
            batches = [self._filtered(each, verdicts) if each.kind in rule.gives else each for each in given]
        return batches

    def _filtered(self, records: Records, verdicts: Verdicts | None) -> Records:
        """So that no rule acts on what another is there to drop, as by giving a turbine a ship's name."""
        for rule in self.rules:
            if records.kind in rule.filters and rule.takes(records.kind):
                (records,) = rule.apply(records, verdicts)
        return records


def _through(rule: Rule, batches: list[Records], verdicts: Verdicts | None) -> Iterator[Records]:
    for records in batches:
        is_news = len(records) or records.kind != "track" or rule.is_waiting
        is_taken = is_news and rule.takes(records.kind) and records.kind not in rule.filters
        given = [*rule.apply(records, verdicts)] if is_taken else [records]
        if all(other.kind != records.kind for other in given):  # later rules must still learn of the batch
            yield records.where([False] * len(records))
        yield from given
