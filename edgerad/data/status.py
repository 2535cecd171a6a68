"""The numbers in a status record, and what each means."""

GAUGES = {
    "uptime_s": "Seconds since the start",
    "cells": "Range cells in the stream",
    "load": "The share of one core that the process uses",
    "backlog_s": "How long the oldest queued frame has waited",
    "alarm_rate": "Detections for each scored window of a cell, over the last minute",
}
COUNTERS = {
    "packets": "Datagrams received",
    "malformed": "Datagrams dropped as malformed",
    "unknown": "Packets of a kind that edgerad does not use",
    "late": "Packets that came twice, or after their pulse was given up",
    "stray": "Packets that do not belong to the stream",
    "no_context": "Data packets that came before the context that explains them",
    "restarts": "Times that the front-end began a new stream",
    "lost_samples": "Samples that never arrived",
    "lost_chips": "Chips that never arrived whole",
    "shed_blocks": "Blocks and chips dropped because detection fell behind",
    "shed_pulses": "Pulses in those blocks",
    "refused_frames": "Blocks and chips that the model could not take",
    "pulses": "Pulses taken in",
    "chips": "Chips classified",
    "windows": "Windows of a cell that got a score",
    "unscored": "Windows of a cell that got none",
    "detections": "Windows of a cell that were detections",
    "tracks": "Tracks started",
    "dropped_records": "Records that a slow or failed sink did not get",
    "sink_errors": "Failed writes to sinks",
    "swaps": "Models swapped in",
    "swaps_refused": "Models refused",
    "clips": "Alarm clips started",
}
