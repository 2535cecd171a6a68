"""How a model did on the data that its fit was kept from, and whether that is better than chance."""

from dataclasses import dataclass

from edgerad.core.errors import ModelError

LEAST_SKILL = 0.1  # always required, since a useless fit often gets nearly this far by chance
SURE_SKILL = 0.25  # always enough, however few the examples
STANDARD_ERRORS = 1.645  # the usual one-sided test at 5%
NO_SKILL = "it is no better than chance"


class NoSkillError(ModelError):
    """The model is no better than chance."""


@dataclass(frozen=True)
class Skill:
    """How a model did in training, and whether that is better than chance."""

    summary: str  # such as "91.2% of 300 frames right, where chance is 33.3%"
    problem: str = ""  # why it must not be saved, and the remedy


def beats_chance(found: float, chance: float, standard_error: float) -> bool:
    """For a figure that is 1 at best. Skill is the share of the way that it has come from chance to 1."""
    needed = min(max(LEAST_SKILL, STANDARD_ERRORS * standard_error / (1 - chance)), SURE_SKILL)
    return (found - chance) / (1 - chance) >= needed
