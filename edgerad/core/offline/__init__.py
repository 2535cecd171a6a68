"""Training, export and evaluation, for any task. Running any of it needs the `train` extra."""

from edgerad.core.offline.comparison import Comparison, classifier_variants, compare, make_splits
from edgerad.core.offline.evaluation import Evaluation, evaluate
from edgerad.core.offline.exported import from_export
from edgerad.core.offline.graph import IR_VERSION, OPSET, Graph, graph_of, read_outside_model
from edgerad.core.offline.measures import block_rate, calibration_error, rate
from edgerad.core.offline.plugin_check import check_features, check_plugin, require, results, same
from edgerad.core.offline.recipe import Recipe, load_recipe, recipe_of
from edgerad.core.offline.skill import NO_SKILL, Skill, beats_chance
from edgerad.core.offline.task import TRAINING_SHARE, Data, OfflineTask, Scoring, Split
