"""Decides whether a running stream takes a new model, and with which options."""

import logging
import threading
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

from edgerad.data.frames import Frame
from edgerad.errors import EdgeradError, InputError, ModelError, naming
from edgerad.live.hot_swap import HotSwap
from edgerad.model import modelfile
from edgerad.model.loading import Model, model_path
from edgerad.pipeline.pipeline import Pipeline
from edgerad.registry import plugins

log = logging.getLogger("edgerad")


class Swapper:
    """Holds the `HotSwap` in use. The first model's options apply to every later one that has them."""

    def __init__(self, model: Model, new_hot_swap: Callable[[Model], HotSwap]) -> None:
        self.current, self.counts = new_hot_swap(model), Counter[str]()
        self._new_hot_swap, self._first_options = new_hot_swap, model.decision_options
        self._latest: dict[str, Frame] = {}  # for each task, which a new model must fit
        self._lock = threading.Lock()

    def saw(self, frame: Frame) -> None:
        job = self.current.model.job
        self._latest[(job if isinstance(frame, job.types) else plugins().task_of(frame)).name] = frame

    def swap(self, name: str, content: bytes | None, changes: Mapping[str, Any]) -> str:
        """Take the model of this content, or else of this name, and return its id. A bad one raises."""
        with self._lock:
            old = self.current.model
            try:
                with naming(name):
                    model = Model(modelfile.read_bytes(model_path(name)) if content is None else content)
                    known = {*model.new_decision().options(), *model.job.input_options}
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
            raise InputError(f"it takes {model.job.takes}, not {old.job.takes}; use a {old.task} model")
        else:
            list(Pipeline(model).push(latest))
            self.current.restart()
            self.current = self._new_hot_swap(model)
