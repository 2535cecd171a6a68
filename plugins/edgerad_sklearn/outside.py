"""A classifier that was trained elsewhere, and comes as an ONNX file."""

from dataclasses import dataclass
from pathlib import Path

from edgerad import Classifier, Fitted, TrainingSet, UsageError, naming, option


@dataclass(kw_only=True)
class OutsideGraph(Classifier):
    """Wrap an ONNX classifier of the extractor's features. The training data only calibrates it."""

    name, learns = "onnx", False
    tasks = ("sea", "sar")

    path: str = option("", "The ONNX file. It is copied into the model, which never reads it again")
    output: str = option("", "The output that holds the scores, if it is not the last that could")
    classes: tuple[str, ...] = option((), "The class of each score, if they are not in sorted order")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.path:
            raise UsageError("the classifier onnx has no file; add --set classifier.path=FILE.onnx")

    def fit(self, data: TrainingSet) -> Fitted:
        from edgerad_sklearn.offline.wrapping import wrap_graph

        with naming(self.path):
            return wrap_graph(Path(self.path), self.output, self.classes, data)
