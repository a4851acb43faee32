"""The steps before, between and after the two networks, shared by detection and training.

Sampling is by whole pixels and gains are multiples of 1/16, so that the exported graph can match every byte.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from ballhawk.core import Array, Ball

CELL = 8
"""The side of a heat map cell, in pixels of the spotter's picture."""
PICTURE_AREA = 320 * 240
PICTURE_LEVEL, MAX_GAIN, GAIN_STEPS = 80, 4, 16
"""A picture whose mean is below this level is brightened towards it."""
RADIUS_UNIT, REACH = 10.0, 4.0
"""The spotter gives log(radius / RADIUS_UNIT), and offsets in units of REACH + radius / 2."""
MAX_LOG_RADIUS = 3.0
CROP = 64
"""The side of the verifier's input."""
SAME_PLACE = 0.8
"""Two candidates whose centres are nearer than this many of the smaller's radii are one."""
OWN_BALL = (0.0, -0.7, -0.7, -1e9), (1e9, 0.7, 0.7, -0.3)
"""The least and most outputs of a cell that is sure of a far ball within itself. It counts as a peak even beside a
higher one, which would otherwise hide the second of two far balls."""

_NEIGHBOURS = np.ones((3, 3), np.uint8)


class Window(NamedTuple):
    """A square of the frame that the verifier looks at, in whole pixels. It may reach outside."""

    left: int
    top: int
    side: int


@lru_cache(maxsize=64)
def picture_size(width: int, height: int) -> tuple[int, int]:
    """Return the size at which the spotter sees a frame: 320x240 or its like, and up to twice that area for HD."""
    area = PICTURE_AREA * min(max(math.sqrt(width * height / (4 * PICTURE_AREA)), 1), 2)
    scale = min(math.sqrt(area / (width * height)), 2)
    return CELL * max(1, round(width * scale / CELL)), CELL * max(1, round(height * scale / CELL))


def shrink(bgr: Array, size: tuple[int, int]) -> Array:
    """Return the frame at `size`, each pixel the mean of four samples, at a cost that does not grow with the frame."""
    if bgr.shape[1::-1] == size:
        return bgr
    double = 2 * size[0], 2 * size[1]
    if bgr.shape[1::-1] != double:
        bgr = cv2.resize(bgr, double, interpolation=cv2.INTER_NEAREST_EXACT)
    return cv2.resize(bgr, size, interpolation=cv2.INTER_AREA)


def brighten(picture: Array) -> Array:
    """Return the picture with a dark exposure lifted, which spares the 8-bit network its coarsest steps."""
    level = sum(cv2.mean(picture[::CELL])) / 3
    steps = int(GAIN_STEPS * PICTURE_LEVEL / max(level, PICTURE_LEVEL / MAX_GAIN))
    return cv2.convertScaleAbs(picture, alpha=steps / GAIN_STEPS) if steps > GAIN_STEPS else picture


def read_heat_map(cells: Array, scale: tuple[float, float], floor: float, limit: int) -> list[Ball]:
    """Return the best distinct candidates among the `limit` highest peaks, in frame pixels, scored with logits.

    Args:
        cells: the spotter's (rows, columns, 4) output: logit, x offset, y offset and log radius.
        scale: frame pixels to a pixel of the picture, across and down.
        floor: the logit that a peak must pass.
        limit: how many peaks to consider.
    """
    heat = cv2.extractChannel(cells, 0)
    is_peak = heat >= cv2.max(cv2.dilate(heat, _NEIGHBOURS), floor)
    (peaks,) = np.logical_or(is_peak, cv2.inRange(cells, *OWN_BALL)).ravel().nonzero()
    rows = sorted(zip(cells.reshape(-1, 4)[peaks].tolist(), peaks.tolist(), strict=True), key=lambda row: -row[0][0])
    candidates = []
    for (logit, dx, dy, log_radius), index in rows[:limit]:
        row, column = divmod(index, cells.shape[1])
        radius = RADIUS_UNIT * math.exp(min(log_radius, MAX_LOG_RADIUS))
        reach = REACH + radius / 2
        x, y = (column + 0.5) * CELL + dx * reach, (row + 0.5) * CELL + dy * reach
        candidates.append(Ball(x * scale[0], y * scale[1], radius * (scale[0] + scale[1]) / 2, logit))
    return [
        ball
        for rank, ball in enumerate(candidates)
        if all(math.dist(ball[:2], b[:2]) >= SAME_PLACE * min(ball.radius, b.radius) for b in candidates[:rank])
    ]


def window_around(ball: Ball, factor: float, margin: float) -> Window:
    """Return the square of side `factor` radii plus `margin` px. The margin gives a far ball more surroundings."""
    side = factor * ball.radius + margin
    return Window(round(ball.x - side / 2), round(ball.y - side / 2), round(side))


def crop(bgr: Array, window: Window) -> Array:
    """Return a window as (CROP, CROP, 3), black outside the frame, and with its brightest value near 255."""
    step = window.side / CROP
    start = step / 2 - 0.5 + 1 / 512  # the nudge settles samples that fall exactly between two pixels
    matrix = np.array(((step, 0, window.left + start), (0, step, window.top + start)))
    pixels = cv2.warpAffine(bgr, matrix, (CROP, CROP), flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP)
    return stretch(pixels)


def stretch(pixels: Array) -> Array:
    """Scale uint8 pixels so that the brightest is near 255."""
    return cv2.convertScaleAbs(pixels, alpha=255 * GAIN_STEPS // max(cv2.norm(pixels, cv2.NORM_INF), 16) / GAIN_STEPS)


def encode(ball: Ball, window: Window) -> tuple[float, float, float]:
    """Return what the verifier should say of a ball's place and size, in quarters of the window."""
    unit = window.side / 4
    return (ball.x - window.left) / unit - 2, (ball.y - window.top) / unit - 2, math.log(ball.radius / unit)


def decode(dx: float, dy: float, log_radius: float, window: Window) -> tuple[float, float, float]:
    """Return (x, y, radius): the inverse of `encode`."""
    unit = window.side / 4
    radius = unit * math.exp(min(log_radius, MAX_LOG_RADIUS))
    return window.left + (dx + 2) * unit, window.top + (dy + 2) * unit, radius


def suppress(balls: Sequence[Ball]) -> list[Ball]:
    """Return the balls, best first, without any whose centre lies in a better one, or that holds a better's centre."""
    ranked = sorted(balls, key=lambda ball: -ball.score)
    return [
        ball
        for rank, ball in enumerate(ranked)
        if all(math.dist(ball[:2], better[:2]) >= max(ball.radius, better.radius) for better in ranked[:rank])
    ]
