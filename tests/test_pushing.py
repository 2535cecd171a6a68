"""Blocks as people hand them to `Pipeline.push`: the right records, or an error that names the mistake."""

from dataclasses import replace

import numpy as np
import pytest

import edgerad
import toys
from edgerad import InputError, Pipeline, Pulses

IQ = toys.noise(1024, target=2)


@pytest.fixture
def pipeline(toy_model):
    return Pipeline(edgerad.load_model(toy_model))


def scores(pipeline, blocks):
    return np.concatenate(
        [verdicts.columns["score"] for block in blocks for verdicts in pipeline.push(block)]
    )


@pytest.mark.parametrize("size", [64, 256])
@pytest.mark.parametrize("step", [0, 1])
def test_pulse_numbers_that_do_not_advance_are_refused(pipeline, size, step):
    with pytest.raises(InputError, match=f"number the pulses on from {size}"):
        scores(pipeline, [Pulses(IQ[:size], step * block, toys.RADAR) for block in range(4)])


def test_a_stream_that_begins_again_with_every_block_is_refused(pipeline):
    stamped = [Pulses(IQ[:64], 64 * n, replace(toys.RADAR, start_utc_s=n * 0.064)) for n in range(9)]
    with pytest.raises(InputError, match="its start_utc_s jumps"):
        scores(pipeline, stamped)
    pipeline.reset()
    with pytest.raises(InputError, match="its first_pulse jumps"):
        scores(pipeline, [Pulses(IQ[:64], 64_000 * n, toys.RADAR) for n in range(9)])


def test_another_stream_may_follow_a_reset_or_come_as_a_capture(pipeline):
    first = scores(pipeline, [Pulses(IQ, 0, toys.RADAR)])
    pipeline.reset()
    np.testing.assert_array_equal(scores(pipeline, [Pulses(IQ, 0, toys.RADAR)]), first)
    (again,) = pipeline.run(edgerad.Capture.from_array(IQ, toys.RADAR))
    np.testing.assert_array_equal(again.columns["score"], first)


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_complex_samples_give_the_same_scores(pipeline, dtype):
    samples = np.asfortranarray(IQ @ [1, 1j], dtype)
    found = scores(pipeline, [Pulses(samples[n : n + 100], n, toys.RADAR) for n in range(0, 1024, 100)])
    pipeline.reset()
    np.testing.assert_allclose(found, scores(pipeline, [Pulses(IQ, 0, toys.RADAR)]), rtol=1e-5)


@pytest.mark.parametrize(
    ("samples", "first"), [(IQ[..., 0], 0), (IQ[:, 0] @ [1, 1j], 0), (IQ.mT, 0), (IQ * 1j, 0), (IQ, 0.128)]
)
def test_any_other_block_is_named(pipeline, samples, first):
    with pytest.raises(InputError, match="; give "):
        scores(pipeline, [Pulses(samples, first, toys.RADAR)])
