"""A radar whose echoes vanish is deaf. One whose gain steps, or whose sea calms, is not."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import edgerad
import toys
from edgerad.pulses.live.hearing import Hearing
from edgerad_sim.sea import CONDITIONS, sea_capture
from streams import feed, packets_of, running, until

RADAR = replace(toys.RADAR, prf_hz=200.0)  # so that a minute is few pulses
TIME_S = np.arange(12_000)[:, None, None] / RADAR.prf_hz


@cache
def echoes(condition):
    capture = sea_capture(replace(CONDITIONS[condition], cells=24), 12, seed=1)
    iq = np.concatenate([block.iq for block in capture.blocks()]).astype(np.float32)
    iq -= np.median(iq.mean(0), axis=0)
    return iq / np.median(iq.std((0, 2)))


def received(iq):
    """With noise 26 dB down, and an offset of its own in each cell."""
    rng = np.random.default_rng(0)
    return (iq + rng.normal(0, 0.05, iq.shape) + rng.normal(3, 0.2, iq.shape[1:])).astype(np.float32)


def deaf_times_s(iq):
    hearing, blocks = Hearing(), edgerad.Capture.from_array(received(iq), RADAR).blocks(50)
    return [block.stop_pulse / RADAR.prf_hz for block in blocks if hearing.add(block) or hearing.fault]


@pytest.mark.parametrize("condition", ["land", "calm", "falloff"])
def test_echoes_that_vanish_are_reported_until_they_return(condition):
    times_s = deaf_times_s(echoes(condition) * (abs(TIME_S - 30) > 20))
    assert 10 < times_s[0] < 18
    assert 50 < times_s[-1] < 54
    assert np.diff(times_s).max() < 0.3


def test_land_that_fades_is_reported_too():
    assert 30 < deaf_times_s(echoes("land") * np.clip(1 - TIME_S / 30, 0, 1))[0] < 40


def test_gain_a_calming_sea_and_a_boat_that_leaves_are_no_fault():
    sea, boat = echoes("moderate"), np.zeros_like(echoes("moderate"))
    boat[:4000, 5:8] = np.c_[np.cos(np.arange(4000)), np.sin(np.arange(4000))][:, None]
    calming = [sea * np.clip(1 - (TIME_S - 10) / 30, 0, 1), sea * 10 ** -(TIME_S / 15)]
    for iq in (*calming, boat, np.where(TIME_S < 20, sea, 0.1 * echoes("calm"))):
        assert deaf_times_s(iq) == []
    hearing = Hearing()
    stepped = received(echoes("land")) * np.where(TIME_S < 20, 1, 0.01).astype(np.float32)
    blocks = edgerad.Capture.from_array(stepped, RADAR).blocks(50)
    assert not any(hearing.add(block) or hearing.fault for block in blocks)


def test_the_state_is_deaf_with_any_model(toy_model, monkeypatch):
    monkeypatch.setattr("edgerad.pulses.live.hearing.LOOK_S", 0)
    iq = received(echoes("land")[:2048] * (TIME_S[:2048] < 4))
    with running(toy_model) as runtime:
        feed(runtime, packets_of(edgerad.Capture.from_array(iq, toys.RADAR)))
        until(lambda: runtime.status()["state"] == "deaf")
        assert "only noise is left" in runtime.status()["fault"]
