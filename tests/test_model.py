import json

import numpy as np
import onnx
import onnxruntime
import pytest
from hypothesis import given
from hypothesis import strategies as st

import edgerad
import toys
from edgerad import Model, ModelError, OnnxScorer, UsageError, load_model


def test_stock_tools_open_a_model_file(toy_model):
    onnx.checker.check_model(toy_model, full_check=True)
    session = onnxruntime.InferenceSession(toy_model, providers=["CPUExecutionProvider"])
    assert session.run(None, {"features": np.float32([[1, 3]])})[0].tolist() == [[2]]
    header = json.loads(session.get_modelmeta().custom_metadata_map["edgerad.header"])
    assert header["input"] == {"prf_hz": 1000, "window": 128, "hop": 128}


def test_any_damage_is_refused(toy_model):
    content = toy_model.read_bytes()

    @given(st.integers(0, len(content) - 1), st.integers(1, 255))
    def check(place, change):
        flipped = content[:place] + bytes([content[place] ^ change]) + content[place + 1 :]
        for damaged in (flipped, content[:place]):
            with pytest.raises(ModelError):
                Model(damaged)

    check()


def test_a_newer_format_asks_for_an_upgrade(toy_model, cli):
    proto = onnx.load(toy_model)
    next(entry for entry in proto.metadata_props if entry.key == "edgerad.format").value = "12"
    onnx.save(proto, toy_model)
    status, out, err = cli("infer", toy_model, "any.sigmf-meta")
    assert (status, out) == (1, "")
    assert err == f"edgerad: {toy_model}: its format 12 is newer than this edgerad's (1); upgrade edgerad\n"


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"scale": 1.1}, "no longer gives the features"), ({"version": 2}, "needs version 1")],
)
def test_a_changed_extractor_is_caught_at_load(toy_model, monkeypatch, change, cause):
    monkeypatch.setattr(toys.Power, *change.popitem())
    with pytest.raises(ModelError, match=cause):
        load_model(toy_model)


def test_a_missing_plugin_is_named(toy_model):
    edgerad.plugins().unregister("toys")
    with pytest.raises(
        ModelError, match=r"toy.onnx: no installed plugin offers the extractor 'toy'; install"
    ):
        load_model(toy_model)


def test_the_false_alarm_rate_changes_without_training(toy_model):
    clutter = toys.capture(32768, seed=3)
    rates = [len(list(edgerad.infer(load_model(toy_model, pfa=pfa), clutter))) / 1536 for pfa in (0.1, 0.5)]
    assert rates == pytest.approx([0.1, 0.5], abs=0.1)
    with pytest.raises(UsageError, match="pfa is 2"):
        load_model(toy_model, pfa=2)


def test_a_graph_cannot_read_other_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    proto = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["": 17]> g (float[N, 2] x) => (float[N, 2] y) { y = Add(x, w) }'
    )
    proto.graph.initializer.append(onnx.numpy_helper.from_array(np.float32([1, 2]), "w"))
    onnx.save(proto, "outside.onnx", save_as_external_data=True, location="weights", size_threshold=0)
    with pytest.raises(ModelError, match="weights inside"):
        OnnxScorer((tmp_path / "outside.onnx").read_bytes())
