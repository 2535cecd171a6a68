import numpy as np
import pytest
from onnx.parser import parse_model

from edgerad import OnnxScorer
from edgerad.offline import Graph, graph_of

ROWS = np.array([[1, -2], [3, 4]], np.float32)


def test_values_become_weights_and_unused_nodes_are_left_out():
    graph = Graph()
    graph("Mul", "features", np.ones(1000))
    doubled = graph("MatMul", "features", graph.compact(2 * np.eye(2)))
    model = graph.model(2, scores=graph("Add", doubled, 1.0), doubled=doubled)
    scorer = OnnxScorer(model.SerializeToString())
    np.testing.assert_array_equal([scorer(ROWS), scorer(ROWS, "doubled")], [2 * ROWS + 1, 2 * ROWS])
    assert model.ByteSize() < 1000


@pytest.mark.parametrize(
    "body",
    [
        "{ scores = Abs(features) }",
        """<bool yes = {1}> {
            size = Abs(features)
            scores = If(yes) <
                then_branch = one () => (float[N, 2] a) { a = Identity(size) },
                else_branch = other () => (float[N, 2] b) { b = Neg(size) }>
        }""",
        """{ scores = own.Size(features) }
        <domain: "own", opset_import: ["": 13]> Size (x) => (y) { y = Abs(x) }""",
    ],
)
def test_a_whole_model_is_included_with_its_names_branches_and_functions(body):
    head = (
        '<ir_version: 8, opset_import: ["": 13, "own": 1]> m (float[N, 2] features) => (float[N, 2] scores)'
    )
    inner = parse_model(f"{head} {body}")
    model = graph_of(lambda graph, rows: graph("Neg", graph.include(inner, rows)("scores")), 2)
    np.testing.assert_array_equal(OnnxScorer(model.SerializeToString())(ROWS), -abs(ROWS))
