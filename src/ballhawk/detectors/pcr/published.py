"""The paper's algorithm 1: one regression over a fixed grid that spans the frame.

The weights have a row for each sample and a last one for the bias. Their columns are x and y as shares of the frame's
width and height, with the components folded in, and then the components themselves. Every stray sample drags the
estimate, so only the core of the ball's colour counts.
"""

import math

import numpy as np
from numba import float64, int64, uint8

from ballhawk.color.compiled import given, inline, kernel
from ballhawk.color.pixels import FRAME, LAYOUT, LOOKUP, Pixels, look_up, open_pixels
from ballhawk.color.surroundings import IS_CORE
from ballhawk.core import Array

MIN_SAMPLES = 3
THRESHOLD = 0.7
OUTPUTS = 2

_MOST_BALL = 0.75
"""A frame with more of the ball's colour than this shows no ball."""


@inline
def _sample(pixels: Pixels, image: Array) -> None:
    rows, columns = image.shape
    across = (2 * np.arange(columns) + 1) * pixels.width // (2 * columns)
    for row in range(rows):
        y = (2 * row + 1) * pixels.height // (2 * rows)
        for column in range(columns):
            image[row, column] = look_up(pixels, across[column], y) & IS_CORE != 0


@kernel(FRAME, LAYOUT, LOOKUP, uint8[:, ::1])
def sample(frame: Array, layout: Array, lookup: Array, image: Array) -> None:
    """Fill `image` with 1 where the middle of its cell of the frame has the ball's colour."""
    _sample(open_pixels(frame, layout, lookup), image)


@kernel(FRAME, LAYOUT, LOOKUP, given("float32", 2), int64, float64)
def detect(frame: Array, layout: Array, lookup: Array, weights: Array, columns: int, threshold: float) -> Array:
    """Return no row, or one of x, y, radius and cosine. The paper gives no radius, so it is that of the area."""
    pixels = open_pixels(frame, layout, lookup)
    samples = len(weights) - 1
    image = np.empty((samples // columns, columns), np.uint8)
    _sample(pixels, image)
    balls = np.empty((1, 4))
    sums = np.zeros(weights.shape[1], np.float32)
    count = 0
    for index, on_ball in enumerate(image.ravel()):
        if on_ball:
            count += 1
            for column in range(len(sums)):
                sums[column] += weights[index, column]
    if not MIN_SAMPLES <= count <= _MOST_BALL * samples:
        return balls[:0]
    # The components are orthonormal, so the cosine with the re-projection is |Vi| / |i|.
    energy = 0.0
    for projection in sums[OUTPUTS:]:
        energy += projection * projection
    balls[0, 0] = (sums[0] / count + weights[samples, 0]) * pixels.width
    balls[0, 1] = (sums[1] / count + weights[samples, 1]) * pixels.height
    balls[0, 2] = math.sqrt(count / samples * pixels.width * pixels.height / math.pi)
    balls[0, 3] = min(math.sqrt(energy / count), 1.0)
    return balls[: int(balls[0, 3] > threshold)]
