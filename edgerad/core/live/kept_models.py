"""Copies of the last models that the model's file has held, so that a bad one cannot stop the next start."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from edgerad.core.errors import EdgeradError, log, naming
from edgerad.core.model.loading import Model
from edgerad.core.support.files import replacing

KEPT = 3
_GOOD, _REJECTED = ".onnx", ".rejected"


class KeptModels:
    """Each copy is named NUMBER-DIGEST, since a board's clock may be wrong. With no `state`, none is kept."""

    def __init__(self, file: Path, state: Path | None) -> None:
        key = hashlib.sha256(os.fsencode(os.path.abspath(file))).hexdigest()[:8]  # noqa: PTH100
        self.file, self._folder = file, state and state / f"models-{key}"
        self.fault: str | None = None  # why a copy runs in the file's place

    def paths(self, other_than: Model | None = None) -> list[Path]:
        """The good copies, latest first."""
        own = self._copies(other_than) if other_than else []
        return [path for path in self._copies() if path.suffix == _GOOD and path not in own]

    def start(self, load: Callable[[Path], Model], begin: Callable[[Model], None]) -> None:
        """Call `begin` with the file's model or, if that fails or was rolled back, with the latest copy."""
        try:
            model = load(self.file)
            if any(path.suffix == _REJECTED for path in self._copies(model)) and self._fall_back(load, begin):
                log.info("%s was rolled back, so the model before it runs", self.file)
                return
            begin(model)
            self.add(model)
        except EdgeradError as error:
            if not self._fall_back(load, begin):
                raise
            self.report(str(error))

    def report(self, cause: str) -> None:
        self.fault = f"the last good model runs, as this one cannot: {cause}"
        log.warning("%s", self.fault)

    def add(self, model: Model) -> None:
        self.fault, copies, own = None, self._copies(), self._copies(model)
        if self._folder is None or (own and own[:1] == self.paths()[:1]):
            return
        number = int(copies[0].name[:8]) + 1 if copies else 1
        try:
            with naming(self._folder):
                self._folder.mkdir(0o700, parents=True, exist_ok=True)
                with replacing(self._folder / f"{number:08}-{model.digest[:16]}{_GOOD}") as file:
                    file.write(model.content)
                for path in own + [path for path in copies if path not in own][KEPT - 1 :]:
                    path.unlink(missing_ok=True)
        except EdgeradError as error:
            log.warning("no copy of the model is kept: %s, or set `state` to another folder", error)

    def reject(self, model: Model) -> None:
        """Start from this model no more, until the file is replaced."""
        for path in self._copies(model):
            with naming(path):
                path.rename(path.with_suffix(_REJECTED))

    def forget(self, model: Model) -> None:
        for path in self._copies(model):
            with suppress(OSError):
                path.unlink()

    def _fall_back(self, load: Callable[[Path], Model], begin: Callable[[Model], None]) -> bool:
        for path in self.paths():
            with suppress(EdgeradError):
                begin(load(path))
                return True
        return False

    def _copies(self, model: Model | None = None) -> list[Path]:
        pattern = f"{'[0-9]' * 8}-{model.digest[:16] if model else '*'}.*"
        with suppress(OSError):
            return sorted(self._folder.glob(pattern), reverse=True) if self._folder else []
        return []
