import csv
import io
import json
import resource
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import edgerad
from edgerad import Records
from edgerad.core.sinks.text import CsvSink, JsonLinesSink
from samples import chips, status, track

VALUES = (
    st.none() | st.booleans() | st.integers(-2, 2) | st.sampled_from([0.0, 1.0, 2.5]) | st.text(max_size=4)
)


def rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


@given(
    st.lists(
        st.fixed_dictionaries({"a%": VALUES, "b": st.text() | st.lists(VALUES), "c": st.booleans()}),
        min_size=1,
    )
)
def test_json_lines_read_back_as_they_were(dicts):
    lines = JsonLinesSink().lines(Records.from_dicts("chip", dicts), with_header=True)
    assert [json.loads(line) for line in lines.splitlines()] == dicts


def test_a_csv_file_has_one_header_and_one_layout_through_restarts(opened, tmp_path):
    for _ in range(2):
        sink = opened(f"csv={tmp_path}/log.csv")
        for records in (track(), chips("=1+1", None), track(track=8)):
            sink.write(records)
        sink.close()
    assert [row["track"] for row in rows(tmp_path / "log.csv")] == ["7", "8"] * 2
    assert [row["label"] for row in rows(tmp_path / "log.2.csv")] == ["'=1+1", ""] * 2


def test_tracks_stay_in_their_csv_file_after_an_alarm(opened, tmp_path):
    sink = opened(f"csv={tmp_path}/log.csv")
    for records in (track(), Records("alarm", track().columns | {"zone": ["gate"]}), track(track=8)):
        sink.write(records)
    assert [row["track"] for row in rows(tmp_path / "log.csv")] == ["7", "8"]
    assert [row["zone"] for row in rows(tmp_path / "log.2.csv")] == ["gate"]


def test_an_address_without_a_sinks_name_is_not_shown(cli):
    result = cli("run", "sea", "--sink", "json://user:secret@127.0.0.1/token")
    assert result.status == 2 and "NAME=ADDRESS" in result.err and "secret" not in result.err


@pytest.mark.parametrize("name", ["jsonl", "csv", "table"])
def test_a_file_of_something_else_is_left_alone(opened, tmp_path, name):
    (other := tmp_path / "pier.sigmf-data").write_bytes(b"\xff\x00samples")
    for _ in range(2):
        opened(f"{name}={other}").write(track())
    assert other.read_bytes() == b"\xff\x00samples"
    assert (tmp_path / "pier.2.sigmf-data").read_text().count("2655") == 2


@pytest.mark.parametrize("rotate", [lambda p: p.rename(p.with_suffix(".1")), lambda p: p.write_text("")])
def test_a_rotated_file_starts_again_with_its_header(opened, tmp_path, rotate):
    sink = opened(f"csv={tmp_path}/log.csv")
    sink.write(track())
    rotate(tmp_path / "log.csv")
    sink.write(track(track=8))
    assert [row["track"] for row in rows(tmp_path / "log.csv")] == ["8"]


def test_half_a_line_from_a_power_cut_spoils_no_other(opened, tmp_path):
    (path := tmp_path / "log.jsonl").write_text('{"event": "ne')
    opened(f"jsonl={path}").write(status())
    assert [json.loads(line) for line in path.read_text().splitlines()[1:]] == list(status())


def test_a_full_disk_leaves_whole_lines(tmp_path):
    code = (
        "import sys, edgerad; from edgerad.core.sinks.text import JsonLinesSink\n"
        "sink = JsonLinesSink(path=sys.argv[1])\n"
        "while True: sink.write(edgerad.Records('track', {'number': [1000]}))"
    )
    ended = subprocess.run(
        [sys.executable, "-B", "-c", code, tmp_path / "log.jsonl"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        capture_output=True,
    )
    assert b"File too large" in ended.stderr
    assert (tmp_path / "log.jsonl").read_text() == '{"number": 1000}\n' * 5


def test_a_missing_folder_shows_at_the_start(opened, tmp_path):
    with pytest.raises(edgerad.InputError, match=r"nowhere/log\.csv: No such file"):
        opened(f"csv={tmp_path}/nowhere/log.csv")


@given(
    st.lists(
        st.tuples(st.none() | st.floats(allow_nan=False, allow_infinity=False), st.text('a,"\r\n null')),
        min_size=1,
    )
)
def test_csv_reads_back_as_it_was(pairs):
    records = Records.from_dicts("chip", [{"a,b": number, "label": f"x{text}"} for number, text in pairs])
    header, *found = csv.reader(io.StringIO(CsvSink().lines(records, with_header=True), newline=""))
    assert header == ["a,b", "label"]
    assert [(float(number) if number else None, text[1:]) for number, text in found] == pairs
