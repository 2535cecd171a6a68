"""A classifier that returns a PyTorch module. The manual's own example is run with its other commands."""

import sys
from dataclasses import dataclass

import numpy as np
import pytest

import edgerad
import toys
from edgerad import EdgeradError


@pytest.fixture
def trained_by(toy_recipe):
    def train(fit):
        @dataclass(kw_only=True)
        class Mine(edgerad.Classifier):
            name, tasks = "mine", ("sea",)

            def fit(self, data):
                return fit()

        class Plugin:
            @edgerad.hookimpl
            def register_classifiers(self):
                return [Mine]

        edgerad.plugins().register(Plugin(), "mine")
        return edgerad.train(
            toy_recipe, [toys.capture(target=2)], classifier="mine", settings={"cross_fit": False}
        )

    return train


def test_a_module_is_exported_for_any_batch_without_its_dropout_or_the_users_paths(trained_by):
    import torch

    class Net(torch.nn.Module):
        def forward(self, rows):
            total = torch.nn.functional.dropout(rows, training=self.training).sum(1)
            return torch.stack([-total, total], 1)

    model = trained_by(Net)
    for count in (1, 7):
        rows = np.random.default_rng(0).random((count, 2), np.float32)
        np.testing.assert_allclose(model.score(rows), rows.sum(1, keepdims=True), 1e-6)
    assert b"test_networks" not in model.content
    with pytest.raises(EdgeradError, match=r"classifier mine: its module cannot be exported.*\(row, 2\)"):
        trained_by(lambda: torch.nn.Linear(3, 2))


@pytest.mark.parametrize(("module", "remedy"), [("onnxscript", r"\.\[nets\]"), ("boosted", "; install it$")])
def test_a_missing_library_is_named_with_a_remedy_that_holds_it(trained_by, monkeypatch, module, remedy):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(EdgeradError, match=f"needs {module}.*{remedy}"):
        trained_by(lambda: __import__(module))


def test_anything_else_is_refused(trained_by):
    with pytest.raises(EdgeradError, match="it gave a NoneType"):
        trained_by(lambda: None)
