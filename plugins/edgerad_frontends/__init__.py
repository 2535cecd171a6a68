"""Radars that people own: range compression for their waveforms, and their vendors' files and packets."""

from collections.abc import Iterable

from edgerad import Preprocessor, Source, hookimpl


@hookimpl
def register_preprocessors() -> Iterable[type[Preprocessor]]:
    from edgerad_frontends.fmcw import Fmcw
    from edgerad_frontends.infineon import Infineon
    from edgerad_frontends.pulsed import Chirp, Replica
    from edgerad_frontends.ti.mmwave import MmWave

    return [Fmcw, Chirp, Replica, MmWave, Infineon]


@hookimpl
def register_sources() -> Iterable[type[Source]]:
    from edgerad_frontends.gnuradio.sources import Puller, Subscriber
    from edgerad_frontends.ti.dca1000 import Dca1000

    return [Dca1000, Puller, Subscriber]
