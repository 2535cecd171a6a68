import json
from typing import NamedTuple

import pytest
from hypothesis import settings

import edgerad
import toys
from edgerad.core.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=30)
settings.load_profile("seeded")


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def records(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture(autouse=True)
def own_state_folder(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("STATE_DIRECTORY", str(tmp_path_factory.mktemp("state")))


@pytest.fixture(autouse=True)
def own_plugins(monkeypatch):
    """What a test registers ends with it, so that no test depends on those that ran before it."""
    registry, names = edgerad.plugins(), set()
    register = registry.register
    monkeypatch.setattr(registry, "register", lambda plugin, name: (register(plugin, name), names.add(name)))
    yield
    for name in names:
        registry.unregister(name)


@pytest.fixture
def cli(capsys):
    """Run the real command line in this process: `cli("infer", model, path).records`."""

    def run(*words):
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main([str(word) for word in words])
        return Result(ended.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def toy_recipe(tmp_path):
    """A recipe of the stages in toys.py, which are registered for the length of the test."""
    edgerad.plugins().register(toys.Plugin(), "toys")
    path = tmp_path / "toy.toml"
    path.write_text(toys.RECIPE)
    return path


@pytest.fixture
def toy_model(toy_recipe, tmp_path):
    edgerad.train(toy_recipe, [toys.capture(target=2)], tmp_path / "toy.onnx")
    return tmp_path / "toy.onnx"
