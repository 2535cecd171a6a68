"""Which operating systems can run what."""

import sys

from edgerad.core.errors import EdgeradError


def require_live_system() -> None:
    """A live stream is read with poll, and controlled through a Unix socket. Windows has neither."""
    if sys.platform == "win32":
        raise EdgeradError("live streams need Linux or macOS; on Windows use WSL 2, or `infer` on a file")
