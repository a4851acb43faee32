"""The convex outline of the field."""

import cv2
import numpy as np
from numba import int64

from ballhawk.color.compiled import given, kernel
from ballhawk.core import Array

_COLUMNS = 40
_ROWS = 120
_LEAST_DEPTH = 0.04
"""The share of a column that must be field for the column to count."""


def field_outline(mask: Array, *, step: int = 1) -> Array:
    """Return the convex polygon around the field, as float32 (corners, 2) of x and y. It is empty if there is none.

    It spans the robots, lines and balls that stand on the field, and reaches down to the bottom of the frame.

    Args:
        mask: uint8 (rows, columns), non-zero on field colour.
        step: the frame's pixels for each of the mask's, to get the polygon in the frame's pixels. 4 or 8 is plenty.
    """
    points = _borders()(mask, step)
    return cv2.convexHull(points)[:, 0] if len(points) else points


def outline_top(outline: Array, x: Array | float) -> Array:
    """The y of the outline's upper border at each x, or infinity where there is no field."""
    upper = outline[outline[:, 1] < outline[:, 1].max(initial=0)]
    if not len(upper):
        return np.full(np.shape(x), np.inf)
    upper = upper[upper[:, 0].argsort()]
    return np.interp(x, upper[:, 0], upper[:, 1], np.inf, np.inf)


@kernel(given("uint8", 2, "A"), int64)
def _borders(mask: Array, step: int) -> Array:
    """The corners of a strip for each scanned column, from the top of its best stretch of field to the bottom."""
    rows, columns = mask.shape
    count, stride = min(_COLUMNS, columns), max(1, rows // _ROWS)
    tops = np.empty(count, np.int64)
    for scan in range(count):
        x = (2 * scan + 1) * columns // (2 * count)
        tops[scan], best, score = rows, _LEAST_DEPTH * rows / stride, 0.0
        for y in range((rows - 1) // stride * stride, -1, -stride):
            score = score + 1 if mask[y, x] else max(score - 1, 0.0)
            if score > best:
                tops[scan], best = y, score
    points = np.empty((4 * count, 2), np.float32)
    used = 0
    for scan in range(count):
        # One column alone cannot raise the outline: it may have hit something green beside the field.
        top = max(tops[scan], min(tops[abs(scan - 1) % count], tops[scan + 1 if scan + 1 < count else scan - 1]))
        if top < rows:
            for corner in range(4):
                points[used, 0] = (scan + corner % 2) * columns * step / count
                points[used, 1] = (top if corner < 2 else rows) * step
                used += 1
    return points[:used]
