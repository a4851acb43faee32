"""The two ball heads. Each gives a logit, an x offset, a y offset and a log size: the spotter's for each of its cells
(see `net.cells`), and the verifier's for its window."""

import math
from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from ballhawk.core import Array, Ball
from ballhawk.core.suppression import distinct
from ballhawk.net.architecture import CELL
from ballhawk.net.cells import MAX_LOG_SIZE, decode_size, reach
from ballhawk.net.sampling import Window

SAME_PLACE = 0.8
"""Two candidates whose centres are nearer than this many of the smaller's radii are one."""
HOLDS_A_SMALL_BALL = (-1.0, -0.9, -0.9, -1e9), (1e9, 0.9, 0.9, 0.3)
"""The least and most outputs of a cell that points to a small ball at its own place. It counts as a peak even beside a
higher one, which would otherwise hide a ball next to another ball or to a robot's foot."""
PEAKS_TO_A_BALL = 4
"""Several cells may point to one ball, so this many times more peaks are considered than balls can be returned."""
WEAKEST = -2.4
"""The logit of the weakest peak that the verifier is ever shown."""

NEIGHBOURS = np.ones((3, 3), np.uint8)


def peaks_of(cells: Array, scale: tuple[float, float], floor: float, limit: int, weak: int = 0) -> list[Ball]:
    """Return what the spotter's best peaks point to, in frame pixels, scored with logits.

    Args:
        cells: the spotter's (rows, columns, 4) ball head.
        scale: frame pixels to a pixel of the picture, across and down.
        floor: the logit that a peak must pass.
        limit: the most balls that are wanted. Several peaks may point to each: see `best_distinct`.
        weak: how many of the best peaks under the floor are taken all the same, down to `WEAKEST`.
    """
    heat = cv2.extractChannel(cells, 0)
    is_peak = heat >= cv2.max(cv2.dilate(heat, NEIGHBOURS), min(floor, WEAKEST))
    (peaks,) = np.logical_or(is_peak, cv2.inRange(cells, *HOLDS_A_SMALL_BALL)).ravel().nonzero()
    logits, most = heat.ravel()[peaks], PEAKS_TO_A_BALL * limit
    peaks = peaks[(-logits).argsort(kind="stable")[: min(np.count_nonzero(logits >= floor) + weak, most)]]
    rows = zip(cells.reshape(-1, 4)[peaks].tolist(), peaks.tolist(), strict=True)
    return [decode_cell(row, index, cells.shape[1], scale) for row, index in rows]


def best_distinct(candidates: Iterable[Ball], limit: int) -> list[Ball]:
    """Return up to `limit` candidates, best first, leaving out any that is at the place of a better one."""
    ranked = sorted(candidates, key=lambda ball: -ball.score)
    return [ranked[index] for index in distinct(ranked, SAME_PLACE, min)[:limit]]


def decode_cell(outputs: Sequence[float], index: int, columns: int, scale: tuple[float, float]) -> Ball:
    """Return the ball that the cell at a flat `index` points to, with its logit. `scale` is as for `peaks_of`."""
    (logit, dx, dy, log_size), (row, column) = outputs, divmod(index, columns)
    diameter = decode_size(log_size)
    x, y = (column + 0.5) * CELL + dx * reach(diameter), (row + 0.5) * CELL + dy * reach(diameter)
    return Ball(x * scale[0], y * scale[1], diameter * (scale[0] + scale[1]) / 4, logit)


def encode_in_window(ball: Ball, window: Window) -> tuple[float, float, float]:
    """Return what the verifier should say of a ball's place and size, in quarters of the window."""
    unit = window.side / 4
    return (ball.x - window.left) / unit - 2, (ball.y - window.top) / unit - 2, math.log(ball.radius / unit)


def decode_in_window(dx: float, dy: float, log_radius: float, window: Window) -> tuple[float, float, float]:
    """Return (x, y, radius): the inverse of `encode_in_window`."""
    unit = window.side / 4
    radius = unit * math.exp(min(log_radius, MAX_LOG_SIZE))
    return window.left + (dx + 2) * unit, window.top + (dy + 2) * unit, radius
