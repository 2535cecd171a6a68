"""A classifier that was trained elsewhere, and comes as an ONNX file."""

from dataclasses import dataclass, replace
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
        from edgerad.offline import from_export, read_outside_model

        with naming(self.path):
            outside = read_outside_model(Path(self.path))
            fitted = from_export(outside, data, output=self.output, classes=self.classes)
        return replace(fitted, notes={"wrapped": Path(self.path).name})
