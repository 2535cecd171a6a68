"""The local socket through which `edgerad status`, `swap` and `rollback` reach a running runtime.

A request is one line of JSON, then any model's bytes; the reply is one JSON object. The bytes travel, not
the path, as a service without privileges cannot read its operator's files.
"""

import json
import os
import re
import socket
import stat
import tempfile
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from edgerad.core.errors import EdgeradError, InputError, ModelError, UsageError, naming
from edgerad.core.live.service import require_live_system
from edgerad.core.model import modelfile

SERVICE_FOLDER = Path("/run/edgerad")
_REQUEST_S, _REPLY_S = 5.0, 60.0  # timeouts: of the runtime reading a request, and of `swap` waiting
_HEADER_BYTES = 2**16

Command = Callable[[Mapping[str, Any], bytes], Mapping[str, Any]]  # from a request and its bytes, the reply


def default_control_path(source: str) -> Path:
    """A socket named after the source, in a folder that only this user can enter."""
    folder = _own_folder()
    with naming(folder):
        folder.mkdir(0o700, exist_ok=True)
        if not _is_private(folder):
            raise InputError("another user owns this folder or can write to it; give --control PATH")
    return folder / (re.sub(r"[^\w.]", "-", source.rpartition("://")[2])[-48:] + ".sock")


def find_control_path() -> Path:
    """The socket of the one runtime that is running."""
    folders = [folder for folder in [_own_folder()] if _is_private(folder)] + [SERVICE_FOLDER]
    paths = sorted({path for folder in folders for path in folder.glob("*.sock") if _answers(path)})
    if not paths:
        raise EdgeradError(
            "no `edgerad run` of yours is running; start one, use sudo, or give --control PATH"
        )
    if len(paths) > 1:
        raise UsageError(
            f"several runtimes are running; give --control with one of: {', '.join(map(str, paths))}"
        )
    return paths[0]


def request(control: str | None, command: str, content: bytes = b"", **details: Any) -> dict[str, Any]:
    """The reply of the runtime at `control`, or else of the only one that is running."""
    require_live_system()
    path = find_control_path() if control is None else Path(control)
    try:
        with socket.socket(socket.AF_UNIX) as link, link.makefile("rb") as stream:
            link.settimeout(_REPLY_S)
            link.connect(str(path))
            link.sendall(json.dumps({"command": command, **details}, default=str).encode() + b"\n")
            link.sendall(content)
            link.shutdown(socket.SHUT_WR)
            reply = json.load(stream)
    except (OSError, ValueError) as error:
        raise EdgeradError(
            f"{path}: no runtime answers ({error}); check that `edgerad run` is running, and as this user"
        ) from error
    if "error" in reply:
        raise ModelError(reply["error"])
    return reply


class ControlSocket:
    """Serves requests one at a time."""

    def __init__(self, path: Path, commands: Mapping[str, Command]) -> None:
        self.path, self._commands = path, commands
        self._closed = False
        with naming(path):
            if path.is_socket() and not _answers(path):
                path.unlink()  # left by a runtime that was killed
            self._server = socket.socket(socket.AF_UNIX)
            try:
                self._server.bind(str(path))
                path.chmod(0o600)  # nobody can connect before `listen`, so there is no race
                self._server.listen()
            except OSError:
                self._server.close()
                raise
        threading.Thread(target=self._serve, name="control", daemon=True).start()

    def close(self) -> None:
        self._closed = True
        _answers(self.path)  # wakes the thread
        self.path.unlink(missing_ok=True)

    def _serve(self) -> None:
        with self._server:
            while not self._closed:
                with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
                    self._answer(self._server.accept()[0])

    def _answer(self, link: socket.socket) -> None:
        link.settimeout(_REQUEST_S)
        with link, link.makefile("rb") as stream:
            asked = json.loads(stream.readline(_HEADER_BYTES))
            content = bytearray()
            while len(content) <= modelfile.MAX_BYTES and (part := stream.read(2**16)):
                content += part
            try:
                reply = self._commands[asked["command"]](asked, bytes(content))
            except EdgeradError as error:
                reply = {"error": str(error)}
            link.sendall(json.dumps(reply).encode())


def _own_folder() -> Path:
    if folder := os.environ.get("RUNTIME_DIRECTORY"):
        return Path(folder)
    # Not XDG_RUNTIME_DIR, which is deleted when the user who started the runtime logs out.
    return Path(tempfile.gettempdir(), f"edgerad-{os.getuid()}")


def _is_private(folder: Path) -> bool:
    try:
        found = folder.lstat()
    except OSError:
        return False
    return stat.S_ISDIR(found.st_mode) and found.st_uid == os.getuid() and not found.st_mode & 0o022


def _answers(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as link:
        link.settimeout(1.0)
        return link.connect_ex(str(path)) == 0
