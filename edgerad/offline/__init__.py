"""Training, export and evaluation. Running any of it needs the `train` extra."""

from edgerad.offline.evaluation.comparison import Comparison, Split, compare, domain_variants, make_splits
from edgerad.offline.evaluation.evaluate import Evaluation, evaluate
from edgerad.offline.graph import IR_VERSION, OPSET, Graph, graph_of
from edgerad.offline.plugin_check import check_plugin
from edgerad.offline.recipe import Recipe, load_recipe, recipe_of

__all__ = [
    "IR_VERSION",
    "OPSET",
    "Comparison",
    "Evaluation",
    "Graph",
    "Recipe",
    "Split",
    "check_plugin",
    "compare",
    "domain_variants",
    "evaluate",
    "graph_of",
    "load_recipe",
    "make_splits",
    "recipe_of",
]
