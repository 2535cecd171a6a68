"""edgerad: a plugin-based radar inference runtime. These names are its public API."""

import os

# onnxruntime sends telemetry and writes a device id unless this is set before its first import.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

from edgerad.api import infer, train
from edgerad.data.arrays import Array
from edgerad.data.capture import CLUTTER, NEITHER, TARGET, Capture, Segment, Span
from edgerad.data.chips import Chip, Stack
from edgerad.data.frames import Frame, Refusal
from edgerad.data.pulses import Pulses, Radar
from edgerad.data.records import Records
from edgerad.data.samples import Samples, SampleStream, sample_bytes
from edgerad.data.scenes import LabelledScene, Scene, Tile
from edgerad.data.training import Examples, Fitted, TrainingSet
from edgerad.data.verdicts import Verdicts, WindowVerdicts
from edgerad.data.windows import Fault, WindowGrid, Windows
from edgerad.errors import EdgeradError, InputError, ModelError, UsageError, naming, needs_extra
from edgerad.hookspecs import hookimpl
from edgerad.model.extraction import Extraction
from edgerad.model.loading import Model, load_model
from edgerad.model.scorer import OnnxScorer
from edgerad.pipeline.inference import Inference
from edgerad.pipeline.pipeline import Pipeline
from edgerad.pipeline.tracking import Tracking
from edgerad.registry import plugins
from edgerad.roles.classifier import Classifier, Diagnostics
from edgerad.roles.decision import Decision
from edgerad.roles.extractor import Extractor
from edgerad.roles.preprocessor import Finding, Preprocessor
from edgerad.roles.reader import Reader, ReadOptions, WrongTaskError, named, with_read_options
from edgerad.roles.sink import Sink
from edgerad.roles.source import Source
from edgerad.roles.task import Framer, Task
from edgerad.roles.tracker import Tracker
from edgerad.sources import find_captures, find_chips, open_capture, open_chip
from edgerad.sources.captures.matrices import read_matrix
from edgerad.sources.captures.sigmf_writing import write_capture
from edgerad.sources.containers import holding, read_variables
from edgerad.sources.containers.variables import number_in
from edgerad.sources.raw.description import load_radar
from edgerad.sources.scenes.finding import open_scene
from edgerad.support.addresses import Address, parse_address
from edgerad.support.files import replacing
from edgerad.support.flags import with_flags
from edgerad.support.options import Configurable, option
from edgerad.support.progress import progress
from edgerad.support.tables import Estimate, Table
from edgerad.support.workers import Workers

__all__ = [
    "CLUTTER",
    "NEITHER",
    "TARGET",
    "Address",
    "Array",
    "Capture",
    "Chip",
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
    "Finding",
    "Fitted",
    "Frame",
    "Framer",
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
    "SampleStream",
    "Samples",
    "Scene",
    "Segment",
    "Sink",
    "Source",
    "Span",
    "Stack",
    "Table",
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
    "find_captures",
    "find_chips",
    "holding",
    "hookimpl",
    "infer",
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
    "progress",
    "read_matrix",
    "read_variables",
    "replacing",
    "sample_bytes",
    "train",
    "with_flags",
    "with_read_options",
    "write_capture",
]
