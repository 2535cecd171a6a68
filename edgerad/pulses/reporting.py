"""Judges a whole capture for a user: with progress, and with its sensor faults summed up at the end."""

from collections.abc import Iterator

import numpy as np

from edgerad.core import InputError, Pipeline, first_few, log, progress
from edgerad.pulses.data.capture import Capture
from edgerad.pulses.data.verdicts import CAUSES, FAULT_NAMES, WindowVerdicts
from edgerad.pulses.data.windows import Fault
from edgerad.pulses.windowing.rates import aliasing

_REMEDIES = {fault: remedy.format(advice="check the link") for fault, (_, remedy) in CAUSES.items()} | {
    Fault.NO_REFERENCE: "too few sound cells or windows to tell sea from target: give more of either"
}


def judged(pipeline: Pipeline, capture: Capture) -> Iterator[WindowVerdicts]:
    length, hop = pipeline.framer.window_for(capture.radar)
    faults = np.zeros((len(Fault), capture.cell_count), np.int64)
    windows = capture.pulse_count / hop
    for verdicts in progress(pipeline.run(capture), capture.name, windows, lambda v: len(v.features)):
        if verdicts.grid.faults.any():
            faults += (verdicts.grid.faults == np.arange(len(Fault))[:, None, None]).sum(1)
        else:
            faults[Fault.NONE] += verdicts.grid.count
        yield verdicts
    if not faults.any():  # not even Fault.NONE, so there was no window
        raise InputError(
            f"{capture.name}: its {capture.pulse_count} pulses do not fill one window of {length}; "
            "give a longer capture without gaps"
        )
    if warning := aliasing(capture.radar):
        log.warning("%s: %s", capture.name, warning)
    for fault, remedy in _REMEDIES.items():
        if fault == Fault.NO_REFERENCE and faults[Fault.NONE].any():  # some warming up is usual
            continue
        if len(cells := np.flatnonzero(faults[fault])):
            where = first_few(cells.tolist())
            message = "%s: fault %s left %d windows without a score, in cell %s; %s"
            log.warning(message, capture.name, FAULT_NAMES[fault], faults[fault].sum(), where, remedy)
