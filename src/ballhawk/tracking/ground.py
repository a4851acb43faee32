"""Telling a hidden ball from one that has gone, by what is seen in its place."""

import numpy as np

from ballhawk.core import Array, Ball

_GREEN_MARGIN = 1.1
_BARE_SHARE = 0.9


def is_bare(bgr: Array, ball: Ball) -> bool:
    """Whether the middle of where the ball should be shows nothing but green field."""
    half = max(1.0, 0.6 * ball.radius)
    step = int(half / 8) + 1
    top, left = max(0, int(ball.y - half)), max(0, int(ball.x - half))
    pixels = bgr[top : int(ball.y + half) + 1 : step, left : int(ball.x + half) + 1 : step]
    green = pixels[..., 1] > _GREEN_MARGIN * np.maximum(pixels[..., 0], pixels[..., 2])
    return bool(np.count_nonzero(green) > _BARE_SHARE * green.size)
