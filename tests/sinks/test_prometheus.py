import urllib.request

import pytest
from prometheus_client.parser import text_string_to_metric_families

import edgerad
from samples import chips, status

fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open


def scraped(sink):
    with fetch(sink.url) as response:
        return {family.name: family for family in text_string_to_metric_families(response.read().decode())}


def test_the_official_parser_reads_the_latest_status(opened):
    sink = opened("prometheus=:0")
    assert sink.url.startswith("http://127.0.0.1:")
    assert scraped(sink) == {}
    awkward = 'a "b"\\n\nedgerad_healthy 1'
    sink.write(status())
    sink.write(status(state="silent", pulses=6000, alarm_rate=None, model=awkward))
    sink.write(chips("T72", None, "T72", awkward))
    found = scraped(sink)
    assert (found["edgerad_pulses"].type, found["edgerad_pulses"].samples[0].value) == ("counter", 6000)
    assert (found["edgerad_uptime_seconds"].type, found["edgerad_uptime_seconds"].samples[0].value) == (
        "gauge",
        5,
    )
    assert [sample.value for sample in found["edgerad_healthy"].samples] == [0]
    assert found["edgerad_info"].samples[0].labels["model"] == awkward
    assert "edgerad_alarm_rate" not in found
    labels = {sample.labels["label"]: sample.value for sample in found["edgerad_labels"].samples}
    assert labels == {"T72": 2, "": 1, awkward: 1}


def test_it_serves_any_number_of_times_and_frees_its_port(opened):
    sink = opened("prometheus=:0")
    sink.write(status())
    assert all(scraped(sink) for _ in range(64))
    same_port = f"prometheus={sink.url.removesuffix('/metrics')}"
    with pytest.raises(edgerad.EdgeradError, match="cannot listen"):
        opened(same_port)
    sink.close()
    assert opened(same_port).url == sink.url
