"""edgerad: a plugin-based radar inference runtime. These names are its public API."""

import gc
import os

# onnxruntime sends telemetry and writes a device id unless this is set before its first import.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# Importing makes no garbage, and searching for some takes a twentieth of a command's start.
_was_collecting = gc.isenabled()
gc.disable()

from edgerad.core import (
    Address,
    Array,
    Classifier,
    Configurable,
    Decision,
    Diagnostics,
    EdgeradError,
    Estimate,
    Examples,
    Extraction,
    Extractor,
    Finder,
    Fitted,
    Frame,
    Framer,
    Inference,
    InputError,
    Model,
    ModelError,
    OnnxScorer,
    Pipeline,
    Reader,
    Records,
    Refusal,
    Rule,
    Sink,
    Source,
    Table,
    Task,
    Tracker,
    Tracking,
    TrainingSet,
    UsageError,
    Verdicts,
    Workers,
    WrongTaskError,
    assign,
    flag_field,
    hookimpl,
    infer,
    listening_socket,
    load_model,
    load_radar,
    named,
    naming,
    needs_extra,
    option,
    parse_address,
    plugins,
    progress,
    reading,
    replacing,
    train,
    with_flags,
)
from edgerad.images.chip_files.finding import find_chips, open_chip
from edgerad.images.chip_files.lists import ChipEntry
from edgerad.images.chips.geometry import Geometry
from edgerad.images.data.boxes import box_overlap
from edgerad.images.data.chips import Chip, Stack
from edgerad.images.data.scenes import LabelledScene, Scene, Tile
from edgerad.images.data.sea_level import SeaLevel
from edgerad.images.data.targets import Targets
from edgerad.images.data.training import ChipSet, SceneSet
from edgerad.images.scales import db_per_unit, guess_scale, has_data, likely_scales, to_magnitudes
from edgerad.images.scene_files.finding import open_scene
from edgerad.images.scene_files.places import from_degrees, to_degrees
from edgerad.pulses.captures.finding import find_captures, open_capture
from edgerad.pulses.captures.matrices import read_matrix
from edgerad.pulses.captures.sigmf_writing import write_capture
from edgerad.pulses.data.capture import CLUTTER, NEITHER, TARGET, Capture, Segment, Span
from edgerad.pulses.data.pulses import Pulses
from edgerad.pulses.data.samples import Samples, SampleStream, sample_bytes
from edgerad.pulses.data.training import CaptureSet
from edgerad.pulses.data.verdicts import WindowVerdicts
from edgerad.pulses.data.windows import Fault, WindowGrid, Windows
from edgerad.pulses.raw.preprocessor import Finding, Preprocessor
from edgerad.shared.containers import holding, read_variables
from edgerad.shared.containers.variables import number_in
from edgerad.shared.radar import SPEED_OF_LIGHT_M_S, Radar
from edgerad.shared.read_options import ReadOptions, posix_time, with_read_options

if not gc.get_freeze_count():  # together these two count what was made as old, which spares it a search
    gc.freeze()
    gc.unfreeze()
if _was_collecting:
    gc.enable()

__all__ = [
    "CLUTTER",
    "NEITHER",
    "SPEED_OF_LIGHT_M_S",
    "TARGET",
    "Address",
    "Array",
    "Capture",
    "CaptureSet",
    "Chip",
    "ChipEntry",
    "ChipSet",
    "Classifier",
    "Configurable",
    "Decision",
    "Diagnostics",
    "EdgeradError",
    "Estimate",
    "Examples",
    "Extraction",
    "Extractor",
    "Fault",
    "Finder",
    "Finding",
    "Fitted",
    "Frame",
    "Framer",
    "Geometry",
    "Inference",
    "InputError",
    "LabelledScene",
    "Model",
    "ModelError",
    "OnnxScorer",
    "Pipeline",
    "Preprocessor",
    "Pulses",
    "Radar",
    "ReadOptions",
    "Reader",
    "Records",
    "Refusal",
    "Rule",
    "SampleStream",
    "Samples",
    "Scene",
    "SceneSet",
    "SeaLevel",
    "Segment",
    "Sink",
    "Source",
    "Span",
    "Stack",
    "Table",
    "Targets",
    "Task",
    "Tile",
    "Tracker",
    "Tracking",
    "TrainingSet",
    "UsageError",
    "Verdicts",
    "WindowGrid",
    "WindowVerdicts",
    "Windows",
    "Workers",
    "WrongTaskError",
    "assign",
    "box_overlap",
    "db_per_unit",
    "find_captures",
    "find_chips",
    "flag_field",
    "from_degrees",
    "guess_scale",
    "has_data",
    "holding",
    "hookimpl",
    "infer",
    "likely_scales",
    "listening_socket",
    "load_model",
    "load_radar",
    "named",
    "naming",
    "needs_extra",
    "number_in",
    "open_capture",
    "open_chip",
    "open_scene",
    "option",
    "parse_address",
    "plugins",
    "posix_time",
    "progress",
    "read_matrix",
    "read_variables",
    "reading",
    "replacing",
    "sample_bytes",
    "to_degrees",
    "to_magnitudes",
    "train",
    "with_flags",
    "with_read_options",
    "write_capture",
]
