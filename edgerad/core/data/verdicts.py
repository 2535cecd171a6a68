"""Verdicts: what a decision made of a batch of frames, as arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from edgerad.core.data.arrays import Array
from edgerad.core.data.records import Records, plain_values


@dataclass(frozen=True)
class Verdicts:
    """A decision's columns for one batch, each with a row for a record.

    A row is reported unless a column `detected` says False for it.
    """

    model: str
    columns: Mapping[str, Array]
    features: Array
    kind: str = field(kw_only=True)  # of its records
    # What rules made of its records. It stays empty where no rule takes them.
    ruled: list[Records] = field(default_factory=list, init=False, repr=False, compare=False)

    @property
    def size(self) -> int:
        """How many records there are with `everything`."""
        return len(next(iter(self.columns.values())))

    def counts(self) -> dict[str, int]:
        """What these add to the counters of a status record."""
        return {f"{self.kind}s": self.size}

    def coverage(self) -> dict[str, int]:
        """For health: how many were scored, under "", and how many were not, under each cause and remedy."""
        return {"": 1}

    def records(self, inputs: str | Sequence[str], *, everything: bool = False) -> Records:
        """The reported rows or, with `everything`, all. `inputs` names their source, or each one's."""
        everything = everything or "detected" not in self.columns
        chosen = np.arange(self.size) if everything else np.flatnonzero(self.columns["detected"])
        names = (
            [inputs] * len(chosen) if isinstance(inputs, str) else [inputs[row] for row in chosen.tolist()]
        )
        columns = {"input": names, **self._values(chosen), "model": [self.model] * len(names)}
        return Records(self.kind, columns)

    def kept(self, *, everything: bool = False) -> list[dict[str, Any]]:
        """Its records as any rules left them, for a picture."""
        batches = self.ruled or [self.records("", everything=everything)]
        own = (record for records in batches if records.kind == self.kind for record in records)
        return [record for record in own if everything or record.get("detected", True)]

    def _values(self, chosen: Array) -> dict[str, list[Any]]:
        return {name: plain_values(column[chosen]) for name, column in self.columns.items()}
