"""SigMF as other tools write it: later segments, archives, collections and their labels."""

import json

import numpy as np
import pytest
import sigmf

import edgerad
import saved
import toys
from edgerad import Segment, Span

IQ = toys.noise(1024, 6).astype("<i2")
START = {"core:sample_start": 0, "core:frequency": 9.4e9, "core:datetime": "2024-05-01T10:00:00.000Z"}
START_S = 1714557600


@pytest.fixture
def recording(tmp_path):
    def write(later=None, first=START, notes=(), data=None, name="a", **fields):
        header = {"core:version": "1.2.0", "core:datatype": "ci16_le", "core:sample_rate": 1000}
        header |= {"core:num_channels": 6} | {f"core:{key}": value for key, value in fields.items()}
        captures = [first, {"core:sample_start": 512} | later] if later else [first]
        (tmp_path / fields.get("dataset", f"{name}.sigmf-data")).write_bytes(data or IQ.tobytes())
        meta = tmp_path / f"{name}.sigmf-meta"
        meta.write_text(json.dumps({"global": header, "captures": captures, "annotations": list(notes)}))
        return meta

    return write


def pulses_and_times(path, model):
    return sorted(
        {(r["pulse"], round(r["utc_s"] - START_S, 3)) for r in edgerad.infer(model, path, everything=True)}
    )


@pytest.mark.parametrize(
    ("later", "pulse", "time_s"),
    [
        ({"core:datetime": "2024-05-01T10:10:40Z"}, 640_000, 640),
        ({"core:datetime": "2024-05-01t12:00:00.640000000+02:00"}, 640, 0.64),
        ({"core:datetime": "2024-05-01T10:10:40Z", "core:global_index": 512}, 640_000, 640),
        ({"core:datetime": "2024-05-01T10:00:00.642Z", "core:global_index": 640}, 640, 0.64),
        ({"core:datetime": "2024-05-01T10:00:00.514Z"}, 512, 0.512),
        ({"core:datetime": "2024-05-01T09:00:00Z"}, 512, -3600),
    ],
)
def test_a_later_segments_time_is_kept(recording, toy_model, tmp_path, later, pulse, time_s):
    path = recording(later)
    found, plain = pulses_and_times(path, toy_model), pulses_and_times(recording(name="plain"), toy_model)
    assert found[:4] == plain[:4]
    assert found[-4] == (pulse, pytest.approx(time_s + plain[0][1]))
    copy = edgerad.write_capture(edgerad.open_capture(path), tmp_path / "copy")
    assert pulses_and_times(copy, toy_model) == found


def test_times_in_whole_seconds_make_no_gap(recording):
    first = START | {"core:datetime": "2024-05-01T10:00:00Z"}
    assert edgerad.open_capture(recording(first | {"core:sample_start": 512}, first)).segments == [
        Segment(0, 0, 1024)
    ]


def test_a_retuned_radar_has_each_segments_carrier(recording, toy_model, tmp_path):
    capture = edgerad.open_capture(recording({"core:frequency": 3e9}))
    for found in capture, edgerad.open_capture(edgerad.write_capture(capture, tmp_path / "copy")):
        grids = [verdicts.grid for verdicts in edgerad.Pipeline(edgerad.load_model(toy_model)).run(found)]
        assert [(grid.first_pulses[0], grid.radar.carrier_hz) for grid in grids] == [(0, 9.4e9), (512, 3e9)]
    assert capture.between(600, 900).radar.carrier_hz == 3e9


def test_indices_may_be_any_64_bit_number(recording):
    base = 2**63 - 2000
    first = {"core:sample_start": base, "core:global_index": base}
    path = recording({"core:sample_start": base + 512, "core:global_index": base + 601}, first, offset=base)
    assert edgerad.open_capture(path).segments == [Segment(0, 0, 512), Segment(512, 601, 512)]


def test_a_segment_past_the_end_is_ignored(recording, caplog):
    assert edgerad.open_capture(recording({"core:sample_start": 5000})).segments == [Segment(0, 0, 1024)]
    assert "may be cut short" in caplog.text


def test_an_open_ended_label_ends_with_its_segment(recording):
    notes = [{"core:sample_start": at, "core:label": "target", "edgerad:cell": 1} for at in (100, 1000)]
    spans = edgerad.open_capture(recording({"core:global_index": 512}, notes=notes)).spans
    assert spans == [Span("target", 1, 100, 412), Span("target", 1, 1000, 24)]


def test_other_tools_labels_are_named_kept_and_never_taken_for_a_cells(recording, cli):
    notes = [
        {"core:sample_start": 5, "core:sample_count": 9, "core:label": x} for x in ("Target", "lost", "boat")
    ]
    path = recording(notes=notes)
    assert edgerad.open_capture(path).spans == [Span("affected", 0, 5, 9, 6)]
    assert "'boat', 'lost', 'target' have no edgerad:cell" in cli("label", path, "--target", 0).err
    assert json.loads(path.read_text())["annotations"][1:] == notes


@pytest.mark.parametrize("ending", [".sigmf", ".sigmf.gz", ".sigmf.xz", ".sigmf.zip"])
@pytest.mark.parametrize("has_headers", [False, True])
def test_every_archive_that_the_sigmf_package_writes(recording, tmp_path, refusal, ending, has_headers):
    data = b"head" * 6 + IQ[:512].tobytes() + b"middle" * 8 + IQ[512:].tobytes()
    foreign = {"core:header_bytes": 48}, START | {"core:header_bytes": 24}, (), data
    meta = recording(*foreign, dataset="samples.bin") if has_headers else recording()
    assert edgerad.find_captures(tmp_path) == [meta]
    sigmf.fromfile(meta).tofile(path := tmp_path / f"packed{ending}")
    assert edgerad.find_captures(tmp_path) == [meta, path]
    np.testing.assert_array_equal(saved.samples_of(edgerad.open_capture(path), 300), IQ)
    path.write_bytes(path.read_bytes()[:4000])
    assert "copy it again" in refusal(path)


def test_a_collection_stands_for_its_recordings(recording, tmp_path):
    metas = [recording(name=name) for name in ("north", "south")]
    sigmf.SigMFCollection([meta.name for meta in metas], base_path=tmp_path).tofile(tmp_path / "both")
    assert (
        edgerad.find_captures(tmp_path / "both.sigmf-collection") == metas == edgerad.find_captures(tmp_path)
    )


def test_metadata_without_samples_says_so(recording, refusal):
    meta = recording(metadata_only=True)
    meta.with_suffix(".sigmf-data").unlink()
    assert "core:metadata_only" in refusal(meta)
