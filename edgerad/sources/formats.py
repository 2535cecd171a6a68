"""The built-in readers, in the order in which they are asked to claim a file."""

from edgerad.sources.images import IMAGE
from edgerad.sources.phoenix import PHOENIX
from edgerad.sources.sigmf import SIGMF

READERS = (IMAGE, PHOENIX, SIGMF)
