"""Tracks along a beam, written out second by second, for the tests of rules."""

from types import SimpleNamespace

import edgerad
import toys

VERDICTS = SimpleNamespace(grid=SimpleNamespace(radar=toys.RADAR, cell_count=200))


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


def through(rules, rows, verdicts=VERDICTS, batch=1):
    batches = [edgerad.Records.from_dicts("track", rows[n : n + batch]) for n in range(0, len(rows), batch)]
    for rule in rules:
        batches = [
            made for old in batches for made in (rule.apply(old, verdicts) if rule.takes(old.kind) else [old])
        ]
    return [record for records in batches for record in records]


def alarms_of(rows, *before, batch=1, **options):
    zone = edgerad.plugins().create("rule", "zone", {"label": "gate", "range_m": [2200, 2300], **options})
    return [record for record in through([*before, zone], rows, batch=batch) if "zone" in record]
