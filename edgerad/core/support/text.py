"""Values as a person reads them."""

import re
from collections.abc import Sequence


def printable(text: str) -> str:
    """Text that stays on its line and cannot steer a terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def withheld(value: object) -> str:
    """A mistaken value's text up to its first address, since that may hold a secret."""
    return re.sub(r"(?s)(\w\w:/).*", r"\1/...", str(value))  # a path keeps only one of its slashes


def first_few(items: Sequence[object], most: int = 8) -> str:
    """A list that ends in "and 3 more" if it is long."""
    return ", ".join(map(str, items[:most])) + (f" and {len(items) - most} more" if len(items) > most else "")


def shown(value: object) -> str:
    """A value as a person reads it."""
    if isinstance(value, float):
        return f"{value:.3f}" if abs(value) >= 0.1 or value == 0 else f"{value:.3g}"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(map(shown, value))
    return "-" if value is None else printable(str(value))
