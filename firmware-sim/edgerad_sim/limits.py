"""Refuses what the simulator was not made for."""

from edgerad import UsageError


def check_within(what: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise UsageError(f"{what} is {value:g}; give a number from {low:g} to {high:g}")
