import multiprocessing
from functools import partial

import pytest

import edgerad
import toys
from edgerad.pulses.live import capacity
from edgerad.shared.capacity import STEPS, trial
from streams import until


@pytest.mark.parametrize(
    ("loads", "cells"),
    [([0.1, 0.2, 0.8], 640), ([0.1, 0.2, 0.3], 1024), ([0.6, 0.7, 0.8], 0), ([0.3, 0.1, 0.9], 510)],
)
def test_capacity_lies_between_the_sizes_timed(loads, cells):
    assert capacity.cells_within(0.5, [64, 256, 1024], loads) == cells


def test_bench_needs_no_data_and_answers_in_cells(cli, monkeypatch):
    monkeypatch.setattr(capacity, "CELL_COUNTS", (16, 64))
    monkeypatch.setattr(capacity, "USABLE_LOAD", 1e9)
    *rows, answer = cli("bench", "--seconds", 0.5, "--format", "jsonl").records
    assert [(row["cells"], row["link_mbit_s"]) for row in rows] == [(16, 1), (64, 2)]
    assert rows[1]["load"] == pytest.approx(sum(rows[1][step] for step in STEPS), rel=0.2)
    assert answer == {"table": "Capacity", "cells": 64, "prf_hz": 1000}


def test_a_trial_takes_packets_all_the_way_to_records(toy_model):
    with trial(edgerad.load_model(toy_model), partial(capacity._noise, toys.RADAR, 7)) as runtime:
        until(lambda: runtime.status()["tracks"], 60)
    assert (runtime.status()["cells"], runtime.status()["dropped_records"]) == (7, 0)
    assert not multiprocessing.active_children()


def test_bench_times_a_raw_front_end(cli, tmp_path):
    cli("sim", "raw", "fmcw", "-o", tmp_path, "--seconds", 1)
    (row,) = cli("bench", "--radar", tmp_path / "radar.toml", "--seconds", 0.3, "--format", "jsonl").records
    assert row["cells"] == edgerad.load_radar(tmp_path / "radar.toml").ranges_m[2]
    assert 0 < row["compression"] < row["load"]


def test_bench_answers_in_chips_for_a_sar_model(cli):
    assert "live chips a second" in cli("bench", "sar-demo", "--seconds", 0.05).out


@pytest.mark.parametrize(
    "words",
    [("sar-demo", "--cells", 8), ("sea", "--side", 64), ("sea", "--prf", 1)],
)
def test_bench_refuses_what_does_not_fit_the_model(cli, words):
    result = cli("bench", *words)
    assert result.status
    assert (result.out, result.err.count("\n")) == ("", 1)
