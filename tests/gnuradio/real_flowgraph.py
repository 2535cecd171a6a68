"""A real GNU Radio flowgraph feeds `edgerad run`. It needs Debian's gnuradio: `make test-gnuradio`."""

import json
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import edgerad
from edgerad_sim.raw.kinds import named_front_end
from streams import comparable

FLOWGRAPH = Path(__file__).parents[2] / "examples" / "gnuradio" / "to_edgerad.py"


@pytest.mark.parametrize(
    ("scheme", "flags"), [("zmq", []), ("zmq", ["--no-tags"]), ("zmq-pull", ["--push"])], ids=str
)
def test_it_gives_the_records_of_the_same_samples_from_a_file(tmp_path, scheme, flags):
    """The stream begins in the middle of a pulse, and the radio drops samples once."""
    front_end = named_front_end("sdr", targets=["12,5,-4,1"], cells=32)
    radar, path = front_end.describe(tmp_path), front_end.write_bare(tmp_path / "samples.cf32", 6)
    np.delete(np.fromfile(path, np.complex64), slice(4_000_000, 4_002_345)).tofile(path)
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    run = [sys.executable, "-m", "edgerad", "run", "sea", "--source", f"{scheme}://{address}", "--all"]
    run += ["--radar", radar, "--format", "jsonl", "--records", "window"]
    with (
        (tmp_path / "live.jsonl").open("w") as output,
        subprocess.Popen(run, stdout=output, stderr=subprocess.PIPE, text=True) as process,
    ):
        try:
            assert "listening" in process.stderr.readline()
            flowgraph = [
                "/usr/bin/python3",
                FLOWGRAPH,
                path,
                "--rate",
                "1e6",
                "--address",
                f"tcp://{address}",
            ]
            subprocess.run([*flowgraph, *flags], check=True, timeout=120)
        finally:
            process.terminate()
    live = [json.loads(line) for line in (tmp_path / "live.jsonl").read_text().splitlines()]
    stored = list(
        edgerad.infer("sea", path, everything=True, read_options=edgerad.ReadOptions(radar_file=radar))
    )
    assert comparable(live, "utc_s") == comparable(stored, "utc_s")
    assert sum(record["detected"] and record["cell"] == 12 for record in live) > 20
