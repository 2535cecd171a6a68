"""edgerad: a plugin-based radar inference runtime. These names are its public API."""

import os

# onnxruntime sends telemetry and writes a device id unless this is set before its first import.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

from edgerad.addresses import Address, parse_address
from edgerad.api import infer, train
from edgerad.capture import CLUTTER, NEITHER, TARGET, Capture, Segment, Span
from edgerad.cli.flags import with_flags, with_read_options
from edgerad.errors import EdgeradError, InputError, ModelError, UsageError, naming, needs_extra
from edgerad.examples import Examples, Fitted, TrainingSet
from edgerad.files import replacing
from edgerad.frames import Array, Chip, Fault, Pulses, Radar, WindowGrid, Windows
from edgerad.hookspecs import hookimpl
from edgerad.model import Model, load_model
from edgerad.options import Configurable, option
from edgerad.pipeline import Pipeline
from edgerad.progress_bar import progress
from edgerad.readers import Reader, ReadOptions, WrongTaskError
from edgerad.records import Records, Verdicts
from edgerad.registry import plugins
from edgerad.scorer import OnnxScorer
from edgerad.sources import find_captures, find_chips, open_capture, open_chip
from edgerad.sources.captures.sigmf_writing import write_capture
from edgerad.sources.chips.phoenix import phoenix_header
from edgerad.stages import Classifier, Decision, Extractor, Sink, Tracker
from edgerad.tables import Estimate, Table
from edgerad.workers import Workers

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
    "EdgeradError",
    "Estimate",
    "Examples",
    "Extractor",
    "Fault",
    "Fitted",
    "InputError",
    "Model",
    "ModelError",
    "OnnxScorer",
    "Pipeline",
    "Pulses",
    "Radar",
    "ReadOptions",
    "Reader",
    "Records",
    "Segment",
    "Sink",
    "Span",
    "Table",
    "Tracker",
    "TrainingSet",
    "UsageError",
    "Verdicts",
    "WindowGrid",
    "Windows",
    "Workers",
    "WrongTaskError",
    "find_captures",
    "find_chips",
    "hookimpl",
    "infer",
    "load_model",
    "naming",
    "needs_extra",
    "open_capture",
    "open_chip",
    "option",
    "parse_address",
    "phoenix_header",
    "plugins",
    "progress",
    "replacing",
    "train",
    "with_flags",
    "with_read_options",
    "write_capture",
]
