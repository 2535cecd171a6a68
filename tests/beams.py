"""Tracks along a beam, written out second by second, for the tests of rules."""

from types import SimpleNamespace

import numpy as np

import edgerad
import toys


def verdicts_at(time_s, radar=toys.RADAR):
    return SimpleNamespace(
        grid=edgerad.WindowGrid(radar, round(1000 * time_s), 128, 128, *np.zeros((2, 1, 200)))
    )


def events(ranges_m, track=1, first_s=0, **columns):
    """A track that is already a minute old, with an event each second."""
    ranges_m = [*map(float, ranges_m)]
    return [
        {
            "event": "end" if n == len(ranges_m) - 1 else "update" if n else "new",
            "track": track,
            "time_s": first_s + n,
            "utc_s": None,
            "age_s": 60 + n,
            "range_m": range_m,
            "range_rate_m_s": range_m - ranges_m[n - 1] if n else None,
            "length_m": 15.0,
            **columns,
        }
        for n, range_m in enumerate(ranges_m)
    ]


def through(rules, rows, radar=toys.RADAR, batch=1):
    batches = [edgerad.Records.from_dicts("track", rows[n : n + batch]) for n in range(0, len(rows), batch)]
    for rule in rules:
        given = []
        for old in batches:
            is_taken = len(old) and rule.takes(old.kind)
            given += rule.apply(old, verdicts_at(old.columns["time_s"][-1], radar)) if is_taken else [old]
        batches = [*given, *rule.finish()]
    return [record for records in batches for record in records]


def alarms_of(rows, *before, batch=1, **options):
    zone = edgerad.plugins().create("rule", "zone", {"label": "gate", "range_m": [2200, 2300], **options})
    return [record for record in through([*before, zone], rows, batch=batch) if "zone" in record]
