"""A second look, at twice the picture's resolution, at the places where the spotter suspects a far ball.

A far ball is only a few pixels of the picture, and gives a weak peak like many a speck. So a small square of the frame
is cut around each of the best small peaks, and the spotter sees them all in one run, stacked into a strip. That costs
about as much as verifying two of them.
"""

import cv2
import numpy as np

from ballhawk.core import Array, Ball
from ballhawk.net import balls, sampling
from ballhawk.net.architecture import CELL

SIDE = 4 * CELL
"""Of a glance, in the strip's pixels. It spans two cells of the picture."""
SUSPECT = (-1e9, -2.0, -2.0, -1e9), (1.0, 2.0, 2.0, -0.3)
"""The least and most outputs of a cell that points to a small ball, and is not sure of it."""
REACH = 6.0
"""The pixels of the picture to a unit of such a cell's offsets."""
LAST = 64.0
"""Taken from the logit of every other cell, so that there are always enough places, in a fixed order."""
LARGEST = 0.3
"""The largest log size that a glance may report. It shows only a part of a larger ball."""


def span(size: tuple[int, int]) -> int:
    """Return the side of a glance in a frame of this size, or 0 if the picture already shows what it would."""
    side = round(SIDE / 2 * size[0] / sampling.picture_size(*size)[0])
    return side if 0.6 * SIDE < side <= min(size) else 0


def corners_of(cells: Array, size: tuple[int, int], side: int, count: int) -> list[tuple[int, int]]:
    """Return the top left corners of `count` squares of a frame, best first, from the spotter's ball head."""
    heat = cv2.extractChannel(cells, 0)
    suspect = np.logical_and(heat >= cv2.dilate(heat, balls.NEIGHBOURS), cv2.inRange(cells, *SUSPECT))
    rank = np.where(suspect, heat, heat - LAST).ravel()
    (best,) = (rank >= np.partition(rank, -count)[-count]).nonzero()
    best = best[(-rank[best]).argsort(kind="stable")[:count]]
    rows, columns = heat.shape
    corners = []
    for (_, dx, dy, _), index in zip(cells.reshape(-1, 4)[best].tolist(), best.tolist(), strict=True):
        x = (index % columns + 0.5 + dx * REACH / CELL) * size[0] / columns
        y = (index // columns + 0.5 + dy * REACH / CELL) * size[1] / rows
        corners.append(corner_at(x, y, size, side))
    return corners


def corner_at(x: float, y: float, size: tuple[int, int], side: int) -> tuple[int, int]:
    """Return the top left corner of the square around a point, moved to lie inside a frame of `size`."""
    return min(max(round(x - side / 2), 0), size[0] - side), min(max(round(y - side / 2), 0), size[1] - side)


def strip(bgr: Array, corners: list[tuple[int, int]], side: int) -> Array:
    """Return some squares of a frame, each as (SIDE, SIDE, 3), one under another."""
    squares = [bgr[top : top + side, left : left + side] for left, top in corners]
    if side != SIDE:
        squares = [cv2.resize(square, (SIDE, SIDE), interpolation=cv2.INTER_NEAREST_EXACT) for square in squares]
    return np.concatenate(squares)


def candidates_of(cells: Array, corners: list[tuple[int, int]], side: int, floor: float) -> list[Ball]:
    """Return each glance's best cell that reaches `floor`, in frame pixels, from the ball head of their strip."""
    glances, scale = cells.reshape(len(corners), -1, 4), side / SIDE
    found = []
    for glance, index, (left, top) in zip(glances, glances[..., 0].argmax(1).tolist(), corners, strict=True):
        outputs = glance[index].tolist()
        if outputs[0] >= floor and outputs[3] <= LARGEST:
            x, y, radius, logit = balls.decode_cell(outputs, index, SIDE // CELL, (scale, scale))
            found.append(Ball(left + x, top + y, radius, logit))
    return found
