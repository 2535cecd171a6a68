"""What a unit needs when nobody is there: the last good model, rollback, a name and a health check."""

import time
import urllib.request
from contextlib import closing

import pytest

import edgerad
import toys
from edgerad.core.live.watch import FileWatch
from edgerad.core.sinks import new_sink
from streams import feed, packets_of, running, until


@pytest.fixture
def models(toy_recipe):
    return [edgerad.train(toy_recipe, [toys.capture(seed=seed)]) for seed in range(4)]


def install(path, content):
    path.with_suffix(".part").write_bytes(content)
    path.with_suffix(".part").replace(path)


@pytest.mark.parametrize("damage", ["cut short", "missing", "another PRF", "another task"])
def test_a_bad_model_file_does_not_stop_the_next_start(toy_recipe, toy_model, damage):
    good = edgerad.load_model(toy_model)
    with running(toy_model):
        pass
    slow = edgerad.Capture.from_array(toys.noise(), edgerad.Radar(500))
    if damage == "missing":
        toy_model.unlink()
    elif damage == "cut short":
        install(toy_model, good.content[:-9])
    else:
        other = (
            edgerad.train(toy_recipe, [slow]) if damage == "another PRF" else edgerad.load_model("sar-demo")
        )
        install(toy_model, other.content)
    for _ in range(2):
        with running(toy_model) as runtime:
            feed(runtime, packets_of(toys.capture(128)))
            assert until(lambda: runtime.collected.of("window"))[0]["model"] == good.id
            until(lambda: runtime.status()["state"] == "degraded")
            assert f"the last good model runs, as this one cannot: {toy_model}" in runtime.status()["fault"]
    with running(toy_model) as runtime:
        feed(runtime, packets_of(toys.capture(128)))
        until(lambda: runtime.status()["state"] == "degraded")
        install(toy_model, good.content)
        until(lambda: runtime.status()["state"] == "ok")


def test_with_no_good_model_or_a_wrong_option_the_start_is_refused(cli, toy_model, tmp_path):
    with running(toy_model):
        pass
    assert cli("run", toy_model, "--source", ":0", "--pfa", 7).status == 2
    (tmp_path / "new.onnx").write_text("no model")
    assert cli("run", tmp_path / "new.onnx", "--source", ":0").status == 1


def test_rollback_goes_back_through_the_models_and_outlasts_a_restart(cli, models, tmp_path):
    path, control = tmp_path / "pier.onnx", ("--control", tmp_path / "c")
    install(path, models[0].content)
    with running(path, control=str(control[1])) as runtime:
        assert "no model was kept from before" in cli("rollback", *control).err
        install(path, models[1].content)
        until(lambda: runtime.status()["model"] == models[1].id)
    install(path, models[2].content)
    with running(path, control=str(control[1])) as runtime:
        install(tmp_path / "trial.onnx", models[3].content)
        runtime.swap(tmp_path / "trial.onnx")
        assert models[2].id in cli("rollback", *control).err
        assert models[1].id in cli("rollback", *control).err
    with running(path, control=str(control[1])) as runtime:
        assert (runtime.status()["model"], runtime.status()["fault"]) == (models[1].id, None)
        assert runtime.roll_back() == models[0].id
        install(path, models[2].content)
        until(lambda: runtime.status()["model"] == models[2].id)
    with running(path) as runtime:
        assert runtime.status()["model"] == models[2].id


def test_the_last_good_model_is_found_by_another_spelling_of_its_path(toy_model):
    with running(toy_model) as runtime:
        good = runtime.status()["model"]
    install(toy_model, b"damaged")
    with running(toy_model.parent / ".." / toy_model.parent.name / toy_model.name) as runtime:
        assert runtime.status()["model"] == good


def test_a_new_mode_or_date_is_no_new_model(tmp_path, monkeypatch):
    monkeypatch.setattr("edgerad.core.live.watch.POLL_S", 0.01)
    install(path := tmp_path / "pier.onnx", b"old")
    seen = []
    with closing(watch := FileWatch(path, lambda: seen.append(path.read_bytes()))):
        watch.start()
        path.chmod(0o600)
        path.touch()
        time.sleep(0.2)
        install(path, b"new")
        assert until(lambda: seen) == [b"new"]


def test_a_state_folder_that_cannot_be_written_stops_nothing(toy_model, caplog):
    with running(toy_model, state=str(toy_model / "state")) as runtime:
        assert runtime.status()["state"] == "waiting"
    assert "no copy of the model is kept" in caplog.text


def test_a_named_unit_says_so_everywhere_and_answers_a_health_check(cli, toy_model, tmp_path):
    metrics, control = new_sink({"name": "prometheus", "address": ":0"}), ("--control", tmp_path / "c")
    assert cli("status", *control).status == 1
    with running(toy_model, metrics, unit="north pier", control=str(control[1])) as runtime:
        waiting = cli("status", *control)
        assert (waiting.status, "waiting" in waiting.out) == (1, True)
        feed(runtime, packets_of(toys.capture(128)))
        until(lambda: runtime.collected.of("window") and runtime.status()["state"] == "ok")
        asked = cli("status", *control, "--format", "jsonl")
        assert (asked.status, asked.records[0]["unit"]) == (0, "north pier")
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(metrics.url) as page:
            samples = [line for line in page.read().decode().splitlines() if not line.startswith("#")]
    assert samples and all('unit="north pier"' in line for line in samples)
    assert {record["unit"] for batch in runtime.collected.batches for record in batch} == {"north pier"}
    assert cli("run", toy_model, "--unit", "a/#").status == 2


def test_tracks_end_while_the_stream_is_refused(toy_model, monkeypatch):
    monkeypatch.setattr("edgerad.core.live.runtime.STATUS_INTERVAL_S", 0.02)
    monkeypatch.setattr("edgerad.core.live.health.LATELY_S", 0.3)
    monkeypatch.setattr("edgerad.pulses.windowing.antenna.Antenna.check", lambda *_: turned and refuse())
    capture, turned, starts = toys.capture(100_000, target=2), False, iter(range(1280, 100_000, 32))
    packer = edgerad.live.PulsePacker(capture.radar, 6, "int16")

    def refuse():
        raise edgerad.InputError("the antenna turns")

    with running(toy_model, silence_s=60) as runtime:
        feed(runtime, packets_of(capture, 0, 1280, packer))
        until(lambda: runtime.collected.of("track"))
        turned = True
        while runtime.collected.of("track")[-1]["event"] != "end":
            feed(runtime, packets_of(capture, (first := next(starts)), first + 32, packer))
        assert runtime.status()["refused_frames"]
