"""Training, export and evaluation. Running any of it needs the `train` extra."""

from edgerad.offline.comparison import Comparison, classifier_variants, compare, make_splits
from edgerad.offline.device import training_device
from edgerad.offline.evaluation import Evaluation, evaluate
from edgerad.offline.exported import from_export
from edgerad.offline.graph import IR_VERSION, OPSET, Graph, graph_of, read_outside_model
from edgerad.offline.integers import IntegerLayer, Levels
from edgerad.offline.plugin_check import check_plugin
from edgerad.offline.recipe import Recipe, load_recipe, recipe_of
from edgerad.offline.skill import Skill, beats_chance
from edgerad.offline.task import OfflineTask, Split

__all__ = [
    "IR_VERSION",
    "OPSET",
    "Comparison",
    "Evaluation",
    "Graph",
    "IntegerLayer",
    "Levels",
    "OfflineTask",
    "Recipe",
    "Skill",
    "Split",
    "beats_chance",
    "check_plugin",
    "classifier_variants",
    "compare",
    "evaluate",
    "from_export",
    "graph_of",
    "load_recipe",
    "make_splits",
    "read_outside_model",
    "recipe_of",
    "training_device",
]
