"""What the core offers to any task. It knows no radar."""

from edgerad.core.api import infer, train
from edgerad.core.data.arrays import Array, digest_of, joined_float32
from edgerad.core.data.frames import Frame, Refusal
from edgerad.core.data.records import Records, plain_values, with_nulls
from edgerad.core.data.training import Examples, Fitted, TrainingSet
from edgerad.core.data.verdicts import Verdicts
from edgerad.core.errors import (
    EdgeradError,
    InputError,
    ModelError,
    UsageError,
    log,
    naming,
    needs_extra,
    reading,
)
from edgerad.core.hookspecs import hookimpl
from edgerad.core.model.extraction import Extraction
from edgerad.core.model.loading import Model, load_model
from edgerad.core.model.scorer import OnnxScorer
from edgerad.core.pipeline.inference import Inference, Results, expanded
from edgerad.core.pipeline.pipeline import Pipeline
from edgerad.core.pipeline.rules import Rules
from edgerad.core.pipeline.tracking import Tracking
from edgerad.core.registry import plugins
from edgerad.core.roles.classifier import Classifier, Diagnostics
from edgerad.core.roles.decision import Decision
from edgerad.core.roles.extractor import Extractor
from edgerad.core.roles.finder import Finder
from edgerad.core.roles.front_end import FrontEnd, RawStream
from edgerad.core.roles.reader import RADAR_HELP, Reader, StrayFileError, WrongTaskError, named
from edgerad.core.roles.rule import Rule
from edgerad.core.roles.sink import FileSink, Sink
from edgerad.core.roles.source import DEFAULT_PORT, DEFAULT_SOURCE, InputFile, Source
from edgerad.core.roles.task import Expects, Framer, RecipeOptions, Task
from edgerad.core.roles.tracker import Tracker
from edgerad.core.sinks.appending import AppendedFile
from edgerad.core.sinks.status import Counting
from edgerad.core.sources.description import load_radar, write_description
from edgerad.core.sources.finding import files_under, is_hidden, reader_for
from edgerad.core.support.addresses import Address, listening_socket, parse_address
from edgerad.core.support.assignment import assign
from edgerad.core.support.files import claimed, is_claimed, replacing
from edgerad.core.support.flags import flag_field, with_flags
from edgerad.core.support.options import Configurable, option
from edgerad.core.support.pictures import MARK, cannot_draw, check_replaceable
from edgerad.core.support.progress import progress
from edgerad.core.support.shedding import SheddingQueue
from edgerad.core.support.tables import Estimate, Table
from edgerad.core.support.text import first_few, printable
from edgerad.core.support.workers import Workers, batches
