"""Decides whether a running stream takes a new model, and with which options."""

import threading
from collections import Counter, deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from edgerad.core.data.frames import Frame
from edgerad.core.errors import EdgeradError, InputError, ModelError, log, naming
from edgerad.core.live.hot_swap import HotSwap
from edgerad.core.live.kept_models import KEPT, KeptModels
from edgerad.core.model import modelfile
from edgerad.core.model.loading import Model, model_path
from edgerad.core.pipeline.pipeline import Pipeline
from edgerad.core.registry import plugins
from edgerad.core.roles.task import option_names


class Swapper:
    """Holds the `HotSwap` in use. The first model's options apply to every later one that has them."""

    def __init__(self, model: Model, new_hot_swap: Callable[[Model], HotSwap], kept: KeptModels) -> None:
        self.current, self.counts = new_hot_swap(model), Counter[str]()
        self._new_hot_swap, self._first_options = new_hot_swap, model.decision_options
        self._latest: dict[str, Frame] = {}  # for each task, which a new model must fit
        self._tasks: dict[type, str] = {}  # of each class of frame
        self._kept, self._lock = kept, threading.RLock()
        # The name of each model before this one, latest first, and its content unless that name is a copy's.
        earlier = [(str(path), None) for path in kept.paths(other_than=model)]
        self._earlier: deque[tuple[str, bytes | None]] = deque(earlier[: KEPT - 1], KEPT - 1)

    def saw(self, frame: Frame) -> None:
        if type(frame) not in self._tasks:
            self._tasks[type(frame)] = plugins().task_of(frame).name
        is_first, self._latest[self._tasks[type(frame)]] = not self._latest, frame
        if is_first and self._earlier and not self.counts["swaps"]:
            self._fall_back_unless_it_fits(frame)

    def take_file(self) -> None:
        """The model's file has been replaced."""
        with self._lock:
            self.swap(str(self._kept.file), None, {})
            self._kept.add(self.current.model)

    def roll_back(self) -> str:
        with self._lock:
            unwanted = self.current.model
            if not self._earlier:
                raise ModelError(f"no model was kept from before {unwanted.id}; use `edgerad swap`")
            self._take(*self._earlier[0], {})
            self._earlier.popleft()
            self._kept.reject(unwanted)
            return self.current.model.id

    def swap(self, name: str, content: bytes | None, changes: Mapping[str, Any]) -> str:
        """Take the model of this content, or else of this name, and return its id. A bad one raises."""
        with self._lock:
            old = self.current.model
            if self._take(name, content, changes).digest != old.digest:
                self._earlier.appendleft((old.id, old.content))
            return self.current.model.id

    def _fall_back_unless_it_fits(self, frame: Frame) -> None:
        """A model may load and yet not fit the stream, which shows only when the first frame comes."""
        first = self.current.model
        try:
            Pipeline(first).check(frame)
        except InputError as error:
            with self._lock, suppress(ModelError):
                self._take(*self._earlier[0], {})
                self._earlier.popleft()
                self._kept.forget(first)
                self._kept.report(f"{self._kept.file}: {error}")

    def _take(self, name: str, content: bytes | None, changes: Mapping[str, Any]) -> Model:
        old = self.current.model
        try:
            with naming(name):
                model = Model(modelfile.read_bytes(model_path(name)) if content is None else content)
                known = {*model.new_decision().options(), *option_names(plugins().task(model.task), "input")}
                lasting = self._first_options | old.decision_options
                model.set_options({**{key: lasting[key] for key in lasting if key in known}, **changes})
                self._install(model)
        except Exception as error:  # a plugin may raise anything
            self.counts["swaps_refused"] += 1
            cause = error if isinstance(error, EdgeradError) else f"{name}: it failed with {error!r}"
            refusal = ModelError(f"{cause} ({old.id} goes on)")
            log.warning("refused %s", refusal)
            raise refusal from error
        if dropped := ", ".join(old.decision_options.keys() - known):
            log.warning("the model %s has no option %s, so that is not used", model.id, dropped)
        self.counts["swaps"] += 1
        log.info("swapped to the model %s", model.id)
        return model

    def _install(self, model: Model) -> None:
        """A model of another task is taken only if frames of that task have come."""
        old, latest = self.current.model, self._latest.get(model.task)
        if model.task == old.task:
            self.current.swap(model, latest)
        elif latest is None:
            offered, needed = (plugins().task(each.task).takes for each in (model, old))
            raise InputError(f"it takes {offered}, not {needed}; use a {old.task} model")
        else:
            list(Pipeline(model).push(latest))
            self.current.restart()
            self.current = self._new_hot_swap(model)
