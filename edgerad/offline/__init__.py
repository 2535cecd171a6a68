"""Training, export and evaluation. Running any of it needs the `train` extra."""

from edgerad.offline.export import IR_VERSION, OPSET
from edgerad.offline.recipe import Recipe, load_recipe

__all__ = ["IR_VERSION", "OPSET", "Recipe", "load_recipe"]
