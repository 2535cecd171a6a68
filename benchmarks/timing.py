"""How the benchmarks take a time."""

import time
import timeit


def cpu_s(work, *arguments, turns=3):
    """The processor time of `work(*arguments)`, at its best turn."""
    return min(timeit.repeat(lambda: work(*arguments), "gc.enable()", time.process_time, turns, number=1))
