"""The choice of one polarisation from a file that holds several."""

import logging
from collections.abc import Sequence

from edgerad.errors import InputError
from edgerad.roles.reader import ReadOptions

log = logging.getLogger("edgerad")

_PREFERENCE = ("HH", "VV", "HV", "VH")


def choose_polarisation(source: object, held: Sequence[str], options: ReadOptions) -> str:
    """The one asked for, or else the like-polarised one, HH before VV."""
    if options.polarisation is None:
        chosen = min(held, key=_PREFERENCE.index)
        log.info("%s: reading %s; --polarisation chooses from %s", source, chosen, ", ".join(sorted(held)))
        return chosen
    if options.polarisation not in held:
        raise InputError(
            f"it holds no {options.polarisation}; give --polarisation {' or '.join(sorted(held))}"
        )
    return options.polarisation
