"""Fixed ways to make a labelled frame harder, for checking that a gain holds beyond the frames at hand."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from ballhawk.core import Array
from ballhawk.labels import Box

STRESSES: dict[str, Callable[[Array], Array]] = {
    "as recorded": lambda bgr: bgr,
    "darkened": lambda bgr: cv2.convertScaleAbs(bgr, alpha=0.4),
    "blurred": lambda bgr: cv2.GaussianBlur(bgr, (0, 0), 1.5),
    "tinted": lambda bgr: cv2.transform(bgr, np.diag([0.7, 1, 1.25])),
    "halved": lambda bgr: cv2.resize(bgr, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
}


def stress(name: str, bgr: Array, boxes: Sequence[Box]) -> tuple[Array, list[Box]]:
    """Return a frame after one of `STRESSES`, and its boxes."""
    changed = STRESSES[name](bgr)
    scale = changed.shape[1] / bgr.shape[1]
    return changed, [Box(b.left * scale, b.top * scale, b.width * scale, b.height * scale) for b in boxes]
