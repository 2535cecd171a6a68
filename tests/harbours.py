"""Small made-up scenes for the detectors' tests."""

import numpy as np

from edgerad import LabelledScene, Scene


def anchorage(rows=256, columns=320, seed=0, spacing=80):
    """Amplitudes of a sea near 1 with bright oblongs on a jittered grid, and their boxes."""
    random = np.random.default_rng(seed)
    pixels, boxes = np.sqrt(random.gamma(3, 1 / 3, (rows, columns))), []
    for row in range(20, rows - 50, spacing):
        for column in range(20, columns - 50, spacing):
            top, left = row + random.integers(15), column + random.integers(15)
            height, width = random.permutation([random.integers(8, 11), random.integers(24, 34)])
            down, across = np.ogrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
            pixels[top : top + height, left : left + width] *= 1 + 13 * (down**4 + across**4 < 1.1)
            boxes.append([left, top, left + width, top + height])
    return pixels.astype(np.float32), np.array(boxes, float)


def picture(amplitudes):
    return np.clip(amplitudes * 22, 0, 255).astype(np.uint8)


def labelled(seed):
    """Every other oblong is hollow."""
    pixels, boxes = anchorage(seed=seed)
    for left, top, right, bottom in boxes[::2].astype(int):
        pixels[top + 2 : bottom - 2, left + 2 : right - 2] = 0
    labels = tuple(["hollow", "solid"][n % 2] for n in range(len(boxes)))
    return LabelledScene(Scene.from_pixels(picture(pixels), f"scene {seed}"), boxes, labels)


def corners(records):
    return np.array([[r[key] for key in ("left", "top", "right", "bottom")] for r in records]).reshape(-1, 4)


def found_once(records, boxes):
    """Whether each box holds the centre of one record, and there is no other record."""
    centres = corners(records).reshape(-1, 1, 2, 2).mean(2)
    inside = ((centres > boxes[:, :2]) & (centres < boxes[:, 2:])).all(-1)
    return len(records) == len(boxes) and bool((inside.sum(0) == 1).all())
