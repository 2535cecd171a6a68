import numpy as np
import pytest

import edgerad
import toys
from edgerad.deploy.capacity import STEPS, Trial
from edgerad.live import PulsePacker
from edgerad.tasks.sea import capacity


@pytest.mark.parametrize(
    ("loads", "cells"),
    [([0.1, 0.2, 0.8], 640), ([0.1, 0.2, 0.3], 1024), ([0.6, 0.7, 0.8], 0), ([0.3, 0.1, 0.9], 510)],
)
def test_capacity_lies_between_the_sizes_timed(loads, cells):
    assert capacity.cells_within(0.5, [64, 256, 1024], loads) == cells


def test_a_trial_takes_packets_all_the_way_to_records(toy_model, tmp_path):
    trial, packer = Trial(edgerad.load_model(toy_model)), PulsePacker(toys.RADAR, 7, np.int16)
    trial._sink.path = str(tmp_path / "records.jsonl")
    trial.feed(packer.context(), 0.0)
    trial.feed(packer.packets(edgerad.Pulses(toys.noise(2048, 7, target=3), 0, toys.RADAR)), 1.0)
    trial.close()
    written = (tmp_path / "records.jsonl").read_text()
    assert written.count('"cell": 3') > 16
    assert '"event": "new"' in written


def test_bench_needs_no_data_and_answers_in_cells(cli, monkeypatch):
    monkeypatch.setattr(capacity, "CELL_COUNTS", (16, 64))
    monkeypatch.setattr(capacity, "USABLE_LOAD", 1e9)
    *rows, answer = cli("bench", "--seconds", 0.5, "--format", "jsonl").records
    assert [(row["cells"], row["link_mbit_s"]) for row in rows] == [(16, 1), (64, 2)]
    assert rows[1]["load"] == pytest.approx(sum(rows[1][step] for step in STEPS), abs=1e-3)
    assert answer == {"table": "Capacity", "cells": 64, "prf_hz": 1000}
    assert "at least 64 cells" in cli("bench", "--seconds", 0.1).out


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
