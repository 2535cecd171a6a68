"""Training, export and evaluation, for any task. Running any of it needs the `train` extra."""

from edgerad.core.offline.comparison import Comparison, classifier_variants, compare, make_splits
from edgerad.core.offline.evaluation import MOST_PANELS, Contest, Evaluation, evaluate
from edgerad.core.offline.exported import from_export
from edgerad.core.offline.graph import IR_VERSION, OPSET, Graph
from edgerad.core.offline.recipe import Recipe, RecipeSource, load_recipe, recipe_of
from edgerad.core.offline.task import (
    TRAINING_SHARE,
    Data,
    NoSkillError,
    OfflineTask,
    Scoring,
    Skill,
    Split,
    offline_half,
)
from edgerad.core.offline.training import fit_model, gather
