"""A detector that was trained elsewhere, and comes as an ONNX file."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Literal

import numpy as np

from edgerad import Array, Classifier, Fitted, OnnxScorer, SceneSet, UsageError, naming, option
from edgerad_scenes.boxes import SCORE, WEAKEST_SCORE, merge_duplicates, padded


@dataclass(kw_only=True)
class OutsideDetector(Classifier):
    """Wrap an ONNX detector, and slide it over scenes. Any labelled scenes only choose its threshold."""

    name = "onnx-detector"
    tasks = ("scene",)
    needs_extractor = "brightness"

    path: str = option("", "The ONNX file. It is copied into the model, which never reads it again")
    side: int = option(640, "Pixels a side of the square pictures that it takes", minimum=32, maximum=2048)
    white: float = option(1.0, "The input that stands for white, such as 255", minimum=1e-6)
    layout: Literal["auto", "yolov8", "yolov5", "corners", "rtdetr", "separate"] = option(
        "auto", "How its outputs hold the boxes; by default this is told from its metadata and their shapes"
    )
    classes: tuple[str, ...] = option((), "The name of each class index, if the file does not hold them")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.path:
            raise UsageError("the classifier onnx-detector has no file; add --set classifier.path=FILE.onnx")

    @property
    def alignment(self) -> int:
        """The step from one picture to the next. They lie on one grid over the scene, whatever its tiles."""
        return self.side * 3 // 4

    @property
    def margin(self) -> int:
        return self.alignment

    def fit(self, data: SceneSet) -> Fitted:
        from edgerad_scenes.offline.wrapping import wrap_detector

        with naming(self.path):
            return wrap_detector(self, data)

    def load(self, graph: OnnxScorer) -> Callable[[Array], Array]:
        return partial(self._find_boxes, graph)

    def _find_boxes(self, graph: OnnxScorer, brightness: Array) -> Array:
        side, step, found = self.side, self.alignment, []
        shared, size = side - step, np.array(brightness.shape[:1:-1])
        for corner in np.array(list(product(*(range(0, max(length - shared, 1), step) for length in size)))):
            left, top = corner
            picture = padded(brightness[..., top : top + side, left : left + side], side, side)
            boxes = graph(np.ascontiguousarray(picture)).reshape(-1, 6)
            boxes = boxes[(boxes[:, SCORE] > WEAKEST_SCORE) & np.isfinite(boxes).all(1)]
            # A box near an edge may be cut off, and the next picture sees it whole. Both keep those between.
            centres, rim = (boxes[:, :2] + boxes[:, 2:4]) / 2, 0.4 * shared
            own = ((centres >= rim) | (corner == 0)) & ((centres < side - rim) | (corner + side >= size))
            found.append(boxes[own.all(1)] + [left, top, left, top, 0, 0])
        return merge_duplicates(np.concatenate(found))
