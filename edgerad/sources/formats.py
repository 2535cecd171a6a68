"""The built-in readers, in the order in which they are asked to claim a file."""

from edgerad.sources.captures.ipix import IPIX
from edgerad.sources.captures.raw import RAW
from edgerad.sources.captures.sigmf import SIGMF, SIGMF_ARCHIVE
from edgerad.sources.captures.text import TEXT
from edgerad.sources.chips.images import IMAGE
from edgerad.sources.chips.phoenix import PHOENIX
from edgerad.sources.containers.hdf5 import HDF5
from edgerad.sources.containers.matlab import MATLAB
from edgerad.sources.containers.npy import NUMPY

READERS = (IMAGE, *NUMPY, *MATLAB, *HDF5, PHOENIX, SIGMF, SIGMF_ARCHIVE, IPIX, TEXT, RAW)
