"""Vendors' settings in JSON, which are told apart by a key that each must have."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from edgerad import InputError

Options = dict[str, Any]


def read_json(path: Path, key: str, read: Callable[[Any], Options], kind: str) -> Options | None:
    """What `read` makes of the document, or None if the file is not of this kind."""
    if f'"{key}"'.encode() not in (content := path.read_bytes()) or path.suffix.lower() == ".toml":
        return None
    try:
        return read(json.loads(content))
    except KeyError as error:
        raise InputError(f"it lacks {error}; give {kind}, whole") from error
    except (ValueError, TypeError, AttributeError, ArithmeticError, RecursionError) as error:
        raise InputError(f"it is not {kind} ({error}); copy it again") from error
