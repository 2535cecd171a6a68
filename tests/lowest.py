"""`make test-lowest`: prints pip constraints that hold each dependency at the lowest version allowed."""

import tomllib
from pathlib import Path

from packaging.requirements import Requirement

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]


def lowest_versions():
    """Of every package that a user may install. None where it has no lower bound."""
    extras = [lines for name, lines in PROJECT["optional-dependencies"].items() if name != "dev"]
    requirements = [Requirement(line) for lines in (PROJECT["dependencies"], *extras) for line in lines]
    return {
        each.name: next((limit.version for limit in each.specifier if limit.operator in (">=", "==")), None)
        for each in requirements
        if each.name != PROJECT["name"]
    }


if __name__ == "__main__":
    for name, version in lowest_versions().items():
        print(f"{name}=={version}")
