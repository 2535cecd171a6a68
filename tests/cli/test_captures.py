"""`convert`, `label` and `inspect`."""

import json
from dataclasses import replace

import numpy as np
import pytest
import sigmf
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import edgerad
import saved
import toys
from edgerad import Segment, Span
from edgerad.pulses.captures.labels import relabel
from edgerad.pulses.commands.pictures import doppler_time, range_time


@pytest.fixture
def meta(tmp_path):
    return edgerad.write_capture(toys.capture(target=2), tmp_path / "pier")


def test_convert_keeps_samples_radar_and_labels(tmp_path, cli):
    saved.ipix_1993(tmp_path / "record.17.cdf", toys.noise(600, 14))
    assert cli("convert", tmp_path / "record.17.cdf").status == 0
    original, copy = (edgerad.open_capture(tmp_path / f"record.17.{end}") for end in ("cdf", "sigmf-meta"))
    assert (copy.radar, sorted(copy.spans)) == (original.radar, sorted(original.spans))
    np.testing.assert_array_equal(saved.samples_of(copy), toys.noise(600, 14))


def test_convert_cuts_a_stretch_and_changes_its_type(meta, tmp_path, cli):
    cli("convert", meta, "-o", tmp_path / "part", "--from", 1, "--to", 1.5, "--to-datatype", "cf32_be")
    part = edgerad.open_capture(tmp_path / "part.sigmf-meta")
    assert (part.spans, part.radar.start_utc_s) == ([Span("target", 2, 0, 500)], 1.7e9 + 1)
    assert (tmp_path / "part.sigmf-data").read_bytes() == toys.noise(target=2)[1000:1500].astype(
        ">f4"
    ).tobytes()


def test_convert_replaces_nothing_unasked_and_never_its_input(meta, tmp_path, cli):
    np.save(tmp_path / "pier.npy", toys.noise(600, 3))
    before = meta.read_bytes()
    assert "--force" in cli("convert", tmp_path / "pier.npy", "--prf", 500).err
    assert "being read" in cli("convert", meta, "--force").err
    assert meta.read_bytes() == before
    assert cli("convert", tmp_path / "pier.npy", "--prf", 500, "--carrier", 3e9, "--force").status == 0
    assert edgerad.open_capture(meta).radar == edgerad.Radar(500, 3e9)


def test_label_marks_lists_and_removes_and_keeps_everything_else(meta, cli):
    document = json.loads(meta.read_text())
    document["global"] |= {"core:author": "Zoë", "edgerad:open": True}
    document["annotations"][0]["core:comment"] = "the buoy"
    document["annotations"].append({"core:sample_start": 7, "core:label": "a gull"})
    meta.write_text(json.dumps(document))
    listing = cli("label", meta, "--target", 4, "--from", 1, "--to", 2.5).out
    assert listing.splitlines()[-1].split() == ["target", "4", "4", "1", "2.5", "1000", "1500"]
    assert cli("label", meta).out == listing
    cli("label", meta, "--remove", "2,4", "--from", 0.5, "--to", 3)
    after = json.loads(meta.read_text())
    assert (after["global"], after["captures"]) == (document["global"], document["captures"])
    buoy, gull = document["annotations"]
    assert after["annotations"] == [
        buoy | {"core:sample_count": 500},
        gull,
        buoy | {"core:sample_start": 3000, "core:sample_count": 1096},
    ]
    sigmf.fromfile(meta).validate()
    assert cli("label", meta, "--remove", "all").out.startswith("no labels")


def test_spill_round_a_target_leaves_the_target(meta, cli):
    cli("label", meta, "--affected", "1-3")
    assert edgerad.open_capture(meta).spans == [Span("target", 2, 0, 4096), Span("affected", 1, 0, 4096, 3)]


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        (["--target", "1,6"], 1, "no cell 6"),
        (["--target", 1, "--from", 9], 1, "runs from 0 to 4.096 s"),
        (["--target", "3-1"], 2, "names no cells"),
        (["--target", 1, "--from", 2, "--to", 1], 2, "before the end"),
        (["--from", 1], 2, "add --target"),
    ],
)
def test_a_wrong_label_changes_nothing(meta, cli, words, status, cause):
    before, result = meta.read_bytes(), cli("label", meta, *words)
    assert (result.status, meta.read_bytes()) == (status, before)
    assert cause in result.err


def ranges(stop):
    return st.lists(st.integers(0, stop), min_size=2, max_size=2, unique=True).map(
        lambda e: range(*sorted(e))
    )


@given(st.lists(st.tuples(st.sampled_from(["target", None]), ranges(6), ranges(40)), max_size=5))
def test_any_edits_equal_painting_a_grid(tmp_path_factory, edits):
    gapped = replace(toys.capture(38), segments=[Segment(0, 0, 20), Segment(20, 22, 18)])
    path = edgerad.write_capture(gapped, tmp_path_factory.mktemp("edits") / "a")
    painted, found = np.zeros((2, 40, 6), int)
    for label, cells, pulses in edits:
        if set(pulses) - {20, 21}:
            relabel(path, gapped, [(label, cells)], pulses)
            painted[np.ix_(pulses, cells)] = bool(label)
    for _, cell, first, count, cell_count in edgerad.open_capture(path).spans:
        found[first : first + count, cell : cell + cell_count] += 1
    np.testing.assert_array_equal(np.delete(found, [20, 21], 0), np.delete(painted, [20, 21], 0))


def test_inspect_describes_a_model_even_without_its_plugin(toy_model, cli):
    whole = json.loads(cli("inspect", toy_model, "--json").out)
    assert (whole["id"], whole["problem"]) == (edgerad.load_model(toy_model).id, None)
    assert "quantiles  101 values" in cli("inspect", toy_model).out
    edgerad.plugins().unregister("toys")
    orphan = json.loads(cli("inspect", toy_model, "--json").out)
    assert "no installed plugin offers the extractor 'toy'" in orphan["problem"]
    assert orphan | {"problem": None} == whole


def test_inspect_describes_and_draws_a_capture(meta, tmp_path, cli):
    found = json.loads(cli("inspect", meta, "--json", "--picture", tmp_path / "pier.png").out)
    assert (found["cells"], found["duration_s"], found["start_utc"]) == (
        6,
        4.096,
        "2023-11-14T22:13:20+00:00",
    )
    assert found["labels"][0]["first_cell"] == 2
    with Image.open(tmp_path / "pier.png") as picture:
        assert picture.size == (1100, 700)


def test_inspect_needs_no_prf_and_tells_chips_from_captures(tmp_path, cli):
    np.save(tmp_path / "sea.npy", saved.complex_of(toys.noise()))
    found = json.loads(cli("inspect", tmp_path / "sea.npy", "--json").out)
    assert (found["pulses"], found["prf_hz"], found["duration_s"]) == (4096, None, None)
    assert json.loads(cli("inspect", tmp_path, "--json").out)["kind"] == "captures"
    (tmp_path / "T72").mkdir()
    np.save(tmp_path / "T72/chip.npy", np.ones((54, 60), np.complex64))
    assert "columns          60" in cli("inspect", tmp_path / "T72/chip.npy").out
    assert json.loads(cli("inspect", tmp_path / "T72", "--json").out)["classes"] == {"T72": 1}


def test_the_pictures_show_a_tone_in_its_cell_and_at_its_frequency_and_leave_gaps_blank():
    capture = replace(toys.capture(target=2), segments=[Segment(0, 0, 2048), Segment(2048, 4096, 2048)])
    powers, spectra = range_time(capture), doppler_time(capture, 2)
    assert np.nanmean(powers.decibels[2]) == pytest.approx(10 * np.log10(3800 / 200), abs=1)
    assert np.isnan(spectra.decibels[:, 16:32]).all()
    peak_hz = spectra.extent[2] + (spectra.decibels[:, 0].argmax() + 0.5) * 1000 / 128
    assert peak_hz == pytest.approx(1000 * 0.3 / (2 * np.pi), abs=4)


def test_a_picture_replaces_an_earlier_picture_and_never_a_chip(cli, tmp_path):
    for name in "ab":
        Image.fromarray(np.random.default_rng(0).integers(255, size=(64, 64), dtype=np.uint8)).save(
            tmp_path / f"{name}.png"
        )
    before = (tmp_path / "a.png").read_bytes()
    assert cli("inspect", "--picture", tmp_path / "a.png", tmp_path / "b.png").status == 1
    assert (tmp_path / "a.png").read_bytes() == before
    assert [cli("inspect", tmp_path / "b.png", "--picture", tmp_path / "c.png").status for _ in range(2)] == [
        0,
        0,
    ]
