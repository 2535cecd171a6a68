"""Finds the installed plugins and what they offer. A broken plugin is named and skipped."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from importlib.metadata import EntryPoints, distribution, distributions
from pathlib import Path
from typing import Any, NamedTuple

import pluggy

from edgerad.core import hookspecs
from edgerad.core.errors import InputError, UsageError, log, naming
from edgerad.core.hookspecs import ROLES
from edgerad.core.roles.task import Task
from edgerad.core.support.text import withheld


class Offer(NamedTuple):
    plugin: str
    item: Any


class Registry:
    """Plugins by name, and their offers by role and name."""

    def __init__(self) -> None:
        self.broken: dict[str, str] = {}
        self._manager = pluggy.PluginManager("edgerad")
        self._manager.add_hookspecs(hookspecs)
        self._lock = threading.RLock()
        self._offers: dict[str, dict[str, Offer]] = {}
        self._unasked: dict[str, list[Any]] = {}  # each role's hooks, as a call imports what it offers
        self._own: set[str] = set()
        self._installed: set[str] | None = None  # the names of the plugins that nothing may replace

    def load_installed(self) -> None:
        """Load every entry point, edgerad's own first, so that no other can take a built-in's name."""
        own = distribution("edgerad").entry_points.select(group="edgerad")
        self._own = own.names
        others = {point for points in _entry_points() for point in points if point not in list(own)}
        for point in (*own, *sorted(others, key=lambda point: (point.name, point.value))):
            with self._guard(point.name):
                self.register(point.load(), point.name)
        self._installed = {name for name, _ in self._manager.list_name_plugin()}

    def register(self, plugin: object, name: str) -> None:
        """Add a module or an object whose functions are marked with `edgerad.hookimpl`.

        It replaces an earlier one of that name, as when a notebook's cell is run again, but no installed one.
        """
        for earlier in {name, self._manager.get_name(plugin) or name}:
            if self._is_replaceable(earlier):
                self.unregister(earlier)
        if self._manager.has_plugin(name):
            raise UsageError(f"another plugin is called {name}")
        with self._guard(name):
            try:
                self._manager.register(plugin, name)
                self._manager.check_pending()  # pluggy otherwise ignores a misspelt hook
            except pluggy.PluginValidationError:
                self._manager.unregister(plugin, name)
                raise
        self._offers.clear()

    def unregister(self, name: str) -> None:
        self._manager.unregister(name=name)
        self.broken.pop(name, None)
        self._offers.clear()

    def offers(self, role: str, wanted: str | None = None) -> Mapping[str, Offer]:
        """What the plugins offer for a role. Once `wanted` is found, edgerad's other plugins are spared."""
        with self._lock:  # a Dask worker's other threads must not see a role half filled
            if role not in self._offers:
                self._offers[role] = {}
                self._unasked[role] = getattr(self._manager.hook, f"register_{role}s").get_hookimpls()
            offers, unasked = self._offers[role], self._unasked[role]
            while unasked and not (wanted in offers and unasked[-1].plugin_name in self._own):
                with self._guard((hook := unasked.pop(0)).plugin_name):
                    for item in hook.function():
                        self._add(role, Offer(hook.plugin_name, item))
            return offers

    def find(self, role: str, name: str) -> Any:
        offers = self.offers(role, name)
        if name not in offers:
            raise UsageError(
                f"no installed plugin offers the {role} {withheld(name)!r}; "
                f"install its plugin, or choose from: {', '.join(sorted(offers))}"
            )
        return offers[name].item

    def create(self, role: str, name: str, options: Mapping[str, Any]) -> Any:
        """A stage or a sink, with its options checked."""
        kind = self.find(role, name)
        with naming(f"{role} {name}"):
            return kind.from_options(options)

    def task(self, name: str) -> Task:
        return self.find("task", name)()

    def tasks(self) -> list[Task]:
        return [offer.item() for offer in self.offers("task").values()]

    def task_of(self, item: object) -> Task:
        """The task that takes this frame or opened input."""
        for task in self.tasks():
            if isinstance(item, task.types):
                return task
        taken = ", ".join(kind.__name__ for task in self.tasks() for kind in task.types)
        raise InputError(f"no task takes a {type(item).__name__}; give a path, or one of: {taken}")

    def add_commands(self, app: object) -> None:
        for hook in self._manager.hook.register_commands.get_hookimpls():
            with self._guard(hook.plugin_name):
                hook.function(app)

    def _add(self, role: str, offer: Offer) -> None:
        item = offer.item
        if not issubclass(item if isinstance(item, type) else type(item), ROLES[role]):
            raise TypeError(f"{item!r} is no {ROLES[role].__name__}")
        name = item.stem if isinstance(item, Path) else item.name
        first = self._offers[role].get(name)
        if first and not self._is_replaceable(first.plugin):
            raise ValueError(f"plugin {first.plugin} already offers the {role} {name!r}")
        self._offers[role][name] = offer

    def _is_replaceable(self, plugin: str) -> bool:
        return self._installed is not None and plugin not in self._installed

    @contextmanager
    def _guard(self, plugin: str) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            if plugin not in self.broken:
                self.broken[plugin] = " ".join(f"{type(error).__name__}: {error}".split())
                log.warning("skipped plugin %s (%s); repair or uninstall it", plugin, self.broken[plugin])


def _entry_points() -> Iterator[EntryPoints]:
    """Each installed package's plugins. A package with faulty metadata must not stop the others."""
    seen = set()
    for package in distributions():
        try:
            if (points := package.entry_points.select(group="edgerad")) and package.name not in seen:
                seen.add(package.name)  # as on import, the first of a name hides the later ones
                yield points
        except (OSError, TypeError, ValueError) as error:
            with suppress(OSError, ValueError):
                if "[edgerad]" in (package.read_text("entry_points.txt") or ""):
                    log.warning(
                        "skipped %s, whose entry points are faulty (%s); reinstall it", package.name, error
                    )


@cache
def plugins() -> Registry:
    """The registry of this process."""
    registry = Registry()
    registry.register(import_module("edgerad.core.plugin"), "builtin")
    registry.load_installed()
    return registry
