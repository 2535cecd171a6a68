"""Files that a release wrote must give the same records for ever. Add fixtures; never change one.

All were made from simulated data. NAME.jsonl is the output of `infer NAME.onnx INPUT --all --format jsonl`.
"""

import json
from pathlib import Path

import pytest

MODELS = sorted((Path(__file__).parent / "fixtures").glob("format-*/*.onnx"))


@pytest.mark.parametrize("model", MODELS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_released_model_gives_its_records(model, cli, monkeypatch):
    monkeypatch.chdir(model.parent)
    expected = [json.loads(line) for line in model.with_suffix(".jsonl").read_text().splitlines()]
    inputs = dict.fromkeys(record["input"] for record in expected)
    found = cli("infer", model.name, *inputs, "--all", "--format", "jsonl").records
    assert len(found) == len(expected) > 0
    for new, old in zip(found, expected, strict=True):
        assert {name: new[name] for name in old} == pytest.approx(old, abs=0.005)


def test_the_fixtures_are_there():
    assert {"dml-eocsvm", "sar", "sea", "svm-ksrc"} <= {model.stem for model in MODELS}
