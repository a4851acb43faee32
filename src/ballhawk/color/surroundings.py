"""Judging a would-be ball. A ball stands on the field, apart from other things of its colour, and is the only one."""

import math

import numpy as np

from ballhawk.color.compiled import inline
from ballhawk.color.pixels import Pixels, look_up
from ballhawk.core import Array

IS_BALL, IS_FIELD, IS_CORE = 1, 2, 4
"""The bits of a lookup of (ball, field, core)."""

_RUNNER_UP = 0.7
_SPOKES = 12
_ANGLES = (np.arange(_SPOKES) + 0.5) * 2 * np.pi / _SPOKES
_ACROSS, _DOWN = np.cos(_ANGLES), np.sin(_ANGLES)


@inline
def ramp(value: float, low: float, high: float) -> float:
    """0 at `low`, rising to 1 at `high`."""
    return min(max((value - low) / (high - low), 0.0), 1.0)


@inline
def setting(pixels: Pixels, x: float, y: float, half_width: float, half_height: float, on_field: bool) -> float:
    """Score, from 0 to 1, two rings of pixels around an ellipse. Without `on_field`, any floor will do."""
    margin = max(pixels.width, pixels.height) / 160
    seen = ball = field = 0
    for ring in (1.3, 2.0):
        across, down = (half_width + margin) * ring, (half_height + margin) * ring
        for spoke in range(_SPOKES):
            column, row = x + across * _ACROSS[spoke], y + down * _DOWN[spoke]
            if 0 <= column < pixels.width and 0 <= row < pixels.height:
                flags = look_up(pixels, int(column), int(row))
                seen += 1
                ball += flags & IS_BALL
                field += flags == IS_FIELD
    if seen < 2:
        return 0.0
    # What the frame's edge hides could be the rest of an arm or a goal.
    apart = ramp(ball / seen, 0.4, 0.05) * (0.75 + 0.25 * seen / (2 * _SPOKES))
    return apart * ramp(field / seen, 0.25, 0.75) if on_field else apart


@inline
def vividness(pixels: Pixels, x: float, y: float, radius: float, dull: float) -> float:
    """1 if the middle of a disc shows the core of the ball's colour, and `dull` if it could be skin or a goal."""
    core = 0
    for down in (-0.5, 0.0, 0.5):
        row = min(max(int(y + down * radius), 0), pixels.height - 1)
        for across in (-0.5, 0.0, 0.5):
            core += look_up(pixels, min(max(int(x + across * radius), 0), pixels.width - 1), row) & IS_CORE != 0
    return dull + (1 - dull) * ramp(core, 0, 2)


@inline
def needs_field(pixels: Pixels, required: bool) -> bool:
    """Whether a ball must lie on field colour: always if `required`, or else if an eighth of the frame has it."""
    if required:
        return True
    field = 0
    for row in range(1, 16, 2):
        for column in range(1, 16, 2):
            field += look_up(pixels, column * pixels.width // 16, row * pixels.height // 16) == IS_FIELD
    return field >= 8


@inline
def size_score(pixels: Pixels, radius: float) -> float:
    """0 for a speck, and near 1 from a radius of a few pixels. Of two perfect balls, the larger scores higher."""
    ample = 1 + min(max(pixels.width, pixels.height), 640) / 213
    return ramp(radius, 0.7, ample) * (1 - 0.2 / math.sqrt(max(radius, 1)))


@inline
def rank(balls: Array, count: int, threshold: float) -> Array:
    """Sort the first rows of (x, y, radius, score) in place, and return those that reach the threshold.

    A candidate that overlaps a better one is dropped, and all but the best lose some of their score.
    """
    kept = 0
    while kept < count:
        best = kept
        for other in range(kept + 1, count):
            if balls[other, 3] > balls[best, 3]:
                best = other
        for column in range(4):
            balls[kept, column], balls[best, column] = balls[best, column], balls[kept, column]
        balls[kept, 3] *= _RUNNER_UP if kept else 1
        if balls[kept, 3] <= 0 or balls[kept, 3] < threshold:
            break
        for other in range(kept + 1, count):
            apart = (balls[other, 0] - balls[kept, 0]) ** 2 + (balls[other, 1] - balls[kept, 1]) ** 2
            if apart < (1.2 * (balls[other, 2] + balls[kept, 2])) ** 2:
                balls[other, 3] = 0
        kept += 1
    return balls[:kept]
