"""Decides whether a running stream takes a new model, and with which options."""

import logging
import threading
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

from edgerad.core.data.frames import Frame
from edgerad.core.errors import EdgeradError, InputError, ModelError, naming
from edgerad.core.live.hot_swap import HotSwap
from edgerad.core.model import modelfile
from edgerad.core.model.loading import Model, model_path
from edgerad.core.pipeline.pipeline import Pipeline
from edgerad.core.registry import plugins
from edgerad.core.roles.task import option_names

log = logging.getLogger("edgerad")


class Swapper:
    """Holds the `HotSwap` in use. The first model's options apply to every later one that has them."""

    def __init__(self, model: Model, new_hot_swap: Callable[[Model], HotSwap]) -> None:
        self.current, self.counts = new_hot_swap(model), Counter[str]()
        self._new_hot_swap, self._first_options = new_hot_swap, model.decision_options
        self._latest: dict[str, Frame] = {}  # for each task, which a new model must fit
        self._tasks: dict[type, str] = {}  # of each class of frame
        self._lock = threading.Lock()

    def saw(self, frame: Frame) -> None:
        if type(frame) not in self._tasks:
            self._tasks[type(frame)] = plugins().task_of(frame).name
        self._latest[self._tasks[type(frame)]] = frame

    def swap(self, name: str, content: bytes | None, changes: Mapping[str, Any]) -> str:
        """Take the model of this content, or else of this name, and return its id. A bad one raises."""
        with self._lock:
            old = self.current.model
            try:
                with naming(name):
                    model = Model(modelfile.read_bytes(model_path(name)) if content is None else content)
                    known = {
                        *model.new_decision().options(),
                        *option_names(plugins().task(model.task), "input"),
                    }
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
            return model.id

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
