"""Training, export and evaluation. Running any of it needs the `train` extra."""

from edgerad.core.cli.common import print_tables
from edgerad.core.cli.evaluate import report_writer
from edgerad.core.offline import (
    IR_VERSION,
    OPSET,
    Comparison,
    Contest,
    Evaluation,
    Graph,
    OfflineTask,
    Recipe,
    Skill,
    Split,
    classifier_variants,
    compare,
    evaluate,
    from_export,
    load_recipe,
    make_splits,
    recipe_of,
)
from edgerad.shared.networks.device import muon, training_device
from edgerad.shared.networks.export import from_network
from edgerad.shared.networks.graphs import graph_of, read_outside_model
from edgerad.shared.networks.integers import IntegerLayer, Levels
from edgerad.shared.offline.measures import beats_chance, jackknifed
from edgerad.shared.offline.plugin_check import check_plugin

__all__ = [
    "IR_VERSION",
    "OPSET",
    "Comparison",
    "Contest",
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
    "from_network",
    "graph_of",
    "jackknifed",
    "load_recipe",
    "make_splits",
    "muon",
    "print_tables",
    "read_outside_model",
    "recipe_of",
    "report_writer",
    "training_device",
]
