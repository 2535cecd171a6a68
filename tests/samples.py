"""Records as the tracker and a running service give them, for testing sinks."""

from edgerad import Records

MIDNIGHT_S = 1_700_006_400.0


def track(**changes):
    event = {
        "input": "udp://127.0.0.1:4991",
        "event": "update",
        "track": 7,
        "time_s": 12.0,
        "utc_s": MIDNIGHT_S + 3600.5,
        "age_s": 9.0,
        "cell": 43,
        "range_m": 2655.0,
        "range_rate_m_s": -5.0,
        "bearing_deg": 128.0,
        "latitude_deg": 44.602,
        "longitude_deg": -63.399,
        "score": 31.5,
        "model": "sea@01234567",
    }
    return Records.from_dicts("track", [event | changes])


def status(**changes):
    row = {"utc_s": MIDNIGHT_S + 60, "input": "udp://127.0.0.1:4991", "model": "sea@01234567", "state": "ok"}
    return Records.from_dicts("status", [row | {"fault": None, "uptime_s": 5.0, "pulses": 5000} | changes])


def chips(*labels):
    return Records.from_dicts("chip", [{"input": "a.png", "label": label} for label in labels])
