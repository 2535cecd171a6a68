from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import edgerad
import toys
from edgerad import Chip, InputError, Pipeline, Pulses, Radar
from edgerad.pulses.live.hot_swap import PulseHotSwap
from edgerad_sim.sea import CONDITIONS, sea_capture

GRIDS = [(64, 64), (128, 32), (32, 50), (256, 256)]
WHOLE = Pulses(toys.noise(2400, target=1), 0, toys.RADAR)


def first_cells(batches):
    return [record for v in batches for record in v.records("x", everything=True) if record["cell"] == 0]


@pytest.fixture
def models(toy_recipe):
    return [
        edgerad.train(toy_recipe, [toys.capture(8192)], settings={"window": w, "hop": h}) for w, h in GRIDS
    ]


def run(detector, step, swaps, lacking=()):
    """The records of cell 0. `swaps` maps a pulse to the model that is offered just before it."""
    batches = []
    for first, stop in pairwise(sorted({*range(0, 2400, step), 2400, *swaps})):
        if first in swaps:
            detector.swap(swaps[first], WHOLE)
        if first not in lacking:
            batches += detector.push(WHOLE.between(first, stop))
    return first_cells(batches)


def test_a_swap_to_any_grid_loses_no_window_and_repeats_none(models):
    alone = {m.id: {r["pulse"]: r["score"] for r in first_cells(Pipeline(m).push(WHOLE))} for m in models}
    hops = {model.id: model.expects["hop"] for model in models}
    offers = st.dictionaries(st.integers(1, 1500), st.sampled_from(models), min_size=1, max_size=4)

    @settings(max_examples=60)
    @given(st.sampled_from(models), st.sampled_from([23, 64, 700]), offers)
    def check(first, step, swaps):
        found = run(PulseHotSwap(first), step, swaps)
        assert found[0]["pulse"] == 0
        assert all(r["score"] == alone[r["model"]][r["pulse"]] for r in found)
        for before, after in pairwise(found):
            advance = after["pulse"] - before["pulse"]
            assert 0 < advance <= hops[before["model"]]
            assert after["pulse"] % hops[after["model"]] == 0
        last = swaps[max(swaps)].id
        assert (found[-1]["model"], found[-1]["pulse"]) == (last, max(alone[last]))

    check()


def test_the_tape_repeats_the_latest_verdicts_through_gaps_and_swaps(models):
    for (old, new), lacking in product([models[:2], models[1:3], models[:1] * 2], [(), range(960, 1100)]):
        detector = PulseHotSwap(old, tape_s=0.2)
        found = run(detector, 20, {900: new}, lacking)
        memory, blocks = detector.tape.play()
        again = Pipeline(new)
        again.restore(memory)
        replayed = first_cells(verdicts for block in blocks for verdicts in again.push(block))
        assert len(replayed) >= 200 // new.expects["hop"]
        assert replayed == found[-len(replayed) :]


def test_memory_is_carried_over_only_where_it_means_the_same(toy_recipe, monkeypatch):
    monkeypatch.setattr("edgerad.pulses.live.history.HISTORY_S", 0.5)
    old, retrained = (edgerad.train(toy_recipe, [toys.capture(seed=seed)]) for seed in (0, 1))
    assert run(PulseHotSwap(old), 64, {2048: old}) == run(PulseHotSwap(old), 64, {})
    first = next(r for r in run(PulseHotSwap(old), 64, {2048: retrained}) if r["model"] == retrained.id)
    assert (first["pulse"], first["seen"]) == (2048, 5)  # warmed on the last half second
    assert Pipeline(retrained).adopt(Pipeline(old).snapshot()) == ["extractor"]


def test_a_swap_does_not_blind_the_sea_detector():
    capture, scores = sea_capture(replace(CONDITIONS["moderate"], cells=16), 6, seed=1), []
    for swap_at in (None, 40 * 128):
        detector, batches = PulseHotSwap(edgerad.load_model("sea")), []
        for block in capture.blocks(128):
            if block.first_pulse == swap_at:
                detector.swap(edgerad.load_model("sea", pfa=0.001), block)
            batches += detector.push(block)
        scores.append(np.concatenate([verdicts.columns["score"] for verdicts in batches[39:]]))
    np.testing.assert_allclose(*scores, atol=1e-4, equal_nan=False)
    assert batches[40].columns["threshold"].min() > batches[39].columns["threshold"].max()


def test_a_model_that_does_not_fit_the_stream_is_refused(toy_recipe, toy_model):
    slow = edgerad.train(toy_recipe, [edgerad.Capture.from_array(toys.noise(), Radar(500))])
    detector = PulseHotSwap(edgerad.load_model(toy_model))
    detector.push(WHOLE.between(0, 200))
    for model, cause in ((slow, "PRF is 1000 Hz"), (edgerad.load_model("sar-demo"), "takes SAR chips")):
        with pytest.raises(InputError, match=cause):
            detector.swap(model, WHOLE)
    with pytest.raises(InputError, match="not SAR chips"):
        detector.push(Chip(np.ones((64, 64))))
    assert [(r["pulse"], r["seen"]) for r in first_cells(detector.push(WHOLE.between(200, 256)))] == [
        (128, 2)
    ]


def test_after_the_radar_changes_its_prf_the_model_for_that_is_accepted(toy_recipe, toy_model):
    capture = edgerad.Capture.from_array(toys.noise(), Radar(500))
    detector, block = PulseHotSwap(edgerad.load_model(toy_model)), next(capture.blocks(256))
    run(detector, 100, {})
    with pytest.raises(InputError, match="PRF is 500 Hz"):
        detector.push(block)
    detector.swap(edgerad.train(toy_recipe, [capture]), block)
    assert [record["time_s"] for record in first_cells(detector.push(block))] == [0, 0.256]
