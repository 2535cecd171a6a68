"""Windows at other PRFs and in bursts."""

import math
from dataclasses import replace

import numpy as np
import pytest

import edgerad
import toys
from edgerad.pulses.view.echoes import Echoes


def capture(pulses=4096, **radar):
    return edgerad.Capture.from_array(toys.noise(pulses), replace(toys.RADAR, **radar))


@pytest.fixture
def any_rate(toy_model, monkeypatch):
    monkeypatch.setattr(toys.Power, "prf_ratio", math.inf, raising=False)
    return toy_model


@pytest.mark.parametrize(
    ("prf_hz", "hop"), [(120, 16), (250, 128), (4000, 128), (10_000, 1024), (50_000, 8192)]
)
def test_a_window_lasts_about_as_long_as_in_training_at_a_far_prf(any_rate, prf_hz, hop):
    records = edgerad.infer(any_rate, capture(3 * hop, prf_hz=prf_hz), everything=True)
    assert sorted({record["pulse"] for record in records}) == [0, hop, 2 * hop]


def test_a_window_is_one_burst_and_time_counts_the_pauses(any_rate):
    bursts = capture(500, burst_pulses=100, burst_period_s=0.33).between(30, 500)
    records = [record for record in edgerad.infer(any_rate, bursts, everything=True) if not record["cell"]]
    assert [(r["pulse"], r["time_s"]) for r in records] == [
        (100, 0.33),
        (200, 0.66),
        (300, 0.99),
        (400, 1.32),
    ]


@pytest.mark.parametrize(
    ("radar", "cause"),
    [
        ({"burst_pulses": 100, "burst_period_s": 1}, "--window 100"),
        ({"burst_pulses": 8, "burst_period_s": 1}, "16 to"),
    ],
)
def test_bursts_that_a_model_cannot_take_are_refused(toy_model, radar, cause):
    with pytest.raises(edgerad.InputError, match=cause):
        list(edgerad.infer(toy_model, capture(**radar)))


@pytest.mark.parametrize(("carrier_hz", "warns"), [(9.4e9, False), (77e9, True)])
def test_speeds_that_alias_too_much_are_named(cli, toy_model, tmp_path, carrier_hz, warns):
    path = edgerad.write_capture(capture(carrier_hz=carrier_hz), tmp_path / "a")
    assert ("speeds over 0.97 m/s alias" in cli("infer", toy_model, path).err) == warns


def test_the_bundled_model_tracks_a_boat_in_a_ti_boards_bursts(cli, tmp_path):
    assert (
        cli(
            "sim", "raw", "ti", "-o", tmp_path / "a", "--seconds", 4, "--cells", 24, "--target", "8,5,2,1"
        ).status
        == 0
    )
    files = tmp_path / "a/adc_data.bin", "--radar", tmp_path / "a/profile.cfg"
    events = cli("infer", "sea", *files, "--tracks", "--format", "jsonl").records
    assert {event["track"] for event in events} == {1}
    assert events[-1]["range_m"] == pytest.approx(10 + 2 * (events[-1]["time_s"] - 1), abs=1)


def test_the_views_spectrum_never_spans_a_pause():
    phases = np.random.default_rng(0).uniform(0, 7, (9, 1)) + np.pi / 2 * np.arange(64)
    iq = np.exp(1j * phases).reshape(-1, 1, 1).view(float)[:-20]
    echoes = Echoes()
    echoes.add(edgerad.Pulses(iq, 0, replace(toys.RADAR, burst_pulses=64, burst_period_s=0.1)))
    decibels = np.array(echoes.spectrum(0)["db"])
    assert decibels.argmax() == 48
    assert decibels[:40].max() < decibels.max() - 60
