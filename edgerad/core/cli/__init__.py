"""The commands' frame, and the arguments that a task's own commands share with it."""

from edgerad.core.cli.common import Failures, Format
from edgerad.core.cli.inspection import table
