"""The built-in readers, in the order in which they are asked to claim a file."""

from edgerad.sources.hdf5 import HDF5
from edgerad.sources.images import IMAGE
from edgerad.sources.ipix import IPIX
from edgerad.sources.matlab import MATLAB
from edgerad.sources.npy import NUMPY
from edgerad.sources.phoenix import PHOENIX
from edgerad.sources.raw import RAW
from edgerad.sources.sigmf import SIGMF, SIGMF_ARCHIVE
from edgerad.sources.text import TEXT

READERS = (IMAGE, *NUMPY, *MATLAB, *HDF5, PHOENIX, SIGMF, SIGMF_ARCHIVE, IPIX, TEXT, RAW)
