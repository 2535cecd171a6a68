import contextlib
import json
from dataclasses import replace

import numpy as np
import pytest
import sigmf
from hypothesis import given
from hypothesis import strategies as st

import edgerad
import saved
import toys
from edgerad import Capture, Segment, Span

WIDE = {"f32": "f4", "f64": "f8", "i32": "i4", "i16": "i2", "u32": "u4", "u16": "u2"}
DATATYPES = {"ci8": "i1", "cu8": "u1"} | {
    f"c{name}_{end}": mark + code for name, code in WIDE.items() for end, mark in (("le", "<"), ("be", ">"))
}
IQ = np.random.default_rng(0).integers(0, 128, (300, 3, 2), np.int16)
LABELLED = Capture.from_array(IQ, toys.RADAR, [Span("target", 1, 10, 200), Span("affected", 0, 50, 20, 3)])


@contextlib.contextmanager
def editing(meta):
    document = json.loads(meta.read_text())
    yield document
    meta.write_text(json.dumps(document))


@pytest.fixture
def meta(tmp_path):
    return edgerad.write_capture(LABELLED, tmp_path / "pier.v2")


@pytest.mark.parametrize("datatype", DATATYPES)
def test_the_sigmf_package_reads_what_is_written(tmp_path, datatype):
    theirs = sigmf.fromfile(edgerad.write_capture(LABELLED, tmp_path / "pier", datatype), autoscale=False)
    theirs.validate()
    assert theirs.get_global_field("core:sample_rate") == 1000
    assert [note["core:label"] for note in theirs.get_annotations()] == ["target", "affected"]
    np.testing.assert_array_equal(theirs.read_samples(), saved.complex_of(IQ))


@pytest.mark.parametrize("datatype", DATATYPES)
@pytest.mark.parametrize("name", ["pier.sigmf-meta", "pier.sigmf"])
def test_what_the_sigmf_package_writes_is_read(tmp_path, datatype, name):
    values = IQ if "u" in datatype else IQ - 64
    values.astype(DATATYPES[datatype]).tofile(tmp_path / "pier.sigmf-data")
    header = {"core:datatype": datatype, "core:sample_rate": 2500, "core:num_channels": 3}
    header["core:extensions"] = [{"name": "edgerad", "version": "1.0.0", "optional": True}]
    theirs = sigmf.SigMFFile(data_file=tmp_path / "pier.sigmf-data", global_info=header)
    theirs.add_capture(0, {"core:frequency": 9.4e9, "core:datetime": "2024-01-01T00:00:00.5Z"})
    theirs.add_annotation(5, 100, {"core:label": "target", "edgerad:cell": 2})
    theirs.add_annotation(7, 10, {"core:label": "a gull"})
    theirs.tofile(tmp_path / name, skip_validate=True)
    capture = edgerad.open_capture(tmp_path / name)
    np.testing.assert_array_equal(saved.samples_of(capture), values)
    assert capture.radar == edgerad.Radar(2500, 9.4e9, start_utc_s=1704067200.5)
    assert capture.spans == [Span("target", 2, 5, 100)]


def test_offset_binary_keeps_its_low_bits(tmp_path):
    path = saved.sigmf(tmp_path / "pier", IQ.astype(np.uint32) + np.uint32(2**31 - 64))
    np.testing.assert_array_equal(saved.samples_of(edgerad.open_capture(path)).astype(np.float32), IQ - 64)


@given(
    runs=st.lists(st.tuples(st.integers(1, 10**6), st.integers(1, 60)), min_size=1, max_size=5),
    label=st.sampled_from(["target", "affected", "lost"]),
    keep_numbers=st.booleans(),
)
def test_gaps_labels_and_time_survive_writing(tmp_path_factory, runs, label, keep_numbers):
    segments, row, pulse = [], 0, 0
    for gap, count in runs:
        segments.append(Segment(row, pulse + gap, count))
        row, pulse = row + count, pulse + gap + count
    first = segments[0].first_pulse
    given = replace(LABELLED, segments=segments, spans=[Span(label, 1, first, pulse - first, 2)])
    path = edgerad.write_capture(given, tmp_path_factory.mktemp("gaps") / "a", keep_numbers=keep_numbers)
    found, shift = edgerad.open_capture(path), 0 if keep_numbers else first
    assert found.segments == [Segment(row, at - shift, count) for row, at, count in segments]
    assert found.spans == [Span(label, 1, first - shift, pulse - first, 2)]
    assert found.radar.start_utc_s == pytest.approx(1.7e9 + shift / 1000, abs=1e-5)
    np.testing.assert_array_equal(saved.samples_of(found), IQ[:row])


def test_a_recording_that_was_cut_off_opens_as_far_as_it_goes(meta):
    with editing(meta) as document:
        document["global"]["edgerad:open"] = True
        document["captures"].append({"core:sample_start": 250, "core:global_index": 900})
    meta.with_suffix(".sigmf-data").write_bytes(IQ.tobytes()[: 12 * 40 + 5])
    capture = edgerad.open_capture(meta)
    assert (capture.segments, capture.spans) == ([Segment(0, 0, 40)], [Span("target", 1, 10, 30)])


def test_a_clip_keeps_its_state_when_it_is_written_again(meta, tmp_path):
    with editing(meta) as document:
        document["global"] |= {"edgerad:state": True, "edgerad:first_pulse": 4096}
    meta.with_suffix(".state.npz").write_bytes(b"state")
    copy = edgerad.write_capture(edgerad.open_capture(meta), tmp_path / "copy", keep_numbers=True)
    assert edgerad.open_capture(copy).first_pulse == 4096
    assert edgerad.open_capture(copy).state_path.read_bytes() == b"state"


def test_another_tools_dataset_may_have_its_own_name_header_and_offset(meta, tmp_path):
    (tmp_path / "samples.bin").write_bytes(b"header" + IQ.tobytes() + b"end")
    with editing(meta) as document:
        document["global"] |= {"core:dataset": "samples.bin", "core:trailing_bytes": 3, "core:offset": 500}
        document["captures"][0]["core:header_bytes"] = 6
        for entry in document["captures"] + document["annotations"]:
            entry["core:sample_start"] += 500
    capture = edgerad.open_capture(meta)
    np.testing.assert_array_equal(saved.samples_of(capture), IQ)
    assert capture.spans == LABELLED.spans


@pytest.mark.parametrize(
    ("part", "change", "cause"),
    [
        ("global", {"core:datatype": "rf32_le"}, "not complex SigMF"),
        ("global", {"core:datatype": "cf32_le"}, "truncated or mislabelled"),
        ("global", {"core:num_channels": 2}, "truncated or mislabelled"),
        ("global", {"core:num_channels": 10**9}, "range cells"),
        ("global", {"core:sample_rate": None}, "--prf"),
        ("global", {"core:sample_rate": -1}, "above zero"),
        ("annotations", {"edgerad:cell": 3}, "names cell 3"),
        ("annotations", {"core:label": "taget"}, "labelled 'taget'"),
        ("annotations", {"core:sample_count": 999}, "a label ends at pulse 1009"),
        ("captures", {"core:datetime": "noon"}, 'core:datetime is "noon"'),
        ("captures", {"core:datetime": 1714557600}, "core:datetime is 1714557600; give a time"),
        ("captures", {"core:frequency": "9.4 GHz"}, "core:frequency is"),
        ("global", {"core:sample_rate": "1000"}, "core:sample_rate is"),
        ("global", {"core:extensions": [{"name": "packed", "optional": False}]}, "requires 'packed'"),
    ],
)
def test_wrong_metadata_names_its_cause(meta, refusal, part, change, cause):
    with editing(meta) as document:
        (document[part] if part == "global" else document[part][0]).update(change)
    assert cause in refusal(meta)


def test_short_empty_and_missing_samples(meta, refusal):
    data = meta.with_suffix(".sigmf-data")
    data.write_bytes(IQ[:299].tobytes())
    assert "truncated" in refusal(meta)
    data.write_bytes(b"")
    assert "no samples" in refusal(meta)
    data.unlink()
    assert "pier.v2.sigmf-data, are missing" in refusal(meta)


def test_no_value_of_any_field_gives_a_traceback(meta):
    original = meta.read_text()
    parts = json.loads(original)
    fields = [(part, key) for part in parts for key in (parts[part] if part == "global" else parts[part][0])]
    for part, key in fields:
        for value in None, -1, 0.5, 1e300, 10**400, float("nan"), "x", [], {"a": 1}, True:
            meta.write_text(original)
            with editing(meta) as document:
                (document[part] if part == "global" else document[part][0])[key] = value
            with contextlib.suppress(edgerad.InputError):
                assert edgerad.open_capture(meta).pulse_count == 300


def test_an_archive_of_several_recordings_needs_a_choice(tmp_path, refusal):
    saved.sigmf_archive(tmp_path / "both.sigmf", IQ, names=("north", "south"))
    assert "--variable" in refusal(tmp_path / "both.sigmf")
    assert (
        edgerad.open_capture(tmp_path / "both.sigmf", edgerad.ReadOptions(variable="south")).cell_count == 3
    )


@pytest.mark.parametrize(
    ("samples", "datatype"), [(IQ + 0.5, "ci16_le"), (IQ * 3, "ci8"), (IQ * 1e60, "cf32_le")]
)
def test_a_type_that_would_change_samples_is_refused_and_the_old_pair_kept(meta, samples, datatype):
    with pytest.raises(edgerad.InputError, match="cannot hold"):
        edgerad.write_capture(Capture.from_array(samples, toys.RADAR), meta, datatype)
    np.testing.assert_array_equal(saved.samples_of(edgerad.open_capture(meta)), IQ)
    assert len(list(meta.parent.iterdir())) == 2
