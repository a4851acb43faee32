"""Telling a hidden ball from one that has gone, by what is seen in its place."""

import numpy as np

from ballhawk.core import Array, Ball

_GREEN_MARGIN = 1.1
_SAME_COLOR = (8, 0.2)
"""How far each channel may be from the floor's: levels, plus a share of the floor's own."""
_BARE_SHARE = 0.9
_BELOW = 2 * np.array([(np.cos(angle), np.sin(angle)) for angle in np.linspace(0, np.pi, 9)])
"""A half circle under a ball, in radii: the part of its surroundings that is most often floor."""


def floor_color(bgr: Array, ball: Ball) -> Array:
    """Return the BGR colour of what a ball lies on."""
    points = _BELOW * ball.radius + ball[:2]
    columns, rows = np.clip(points, 0, (bgr.shape[1] - 1, bgr.shape[0] - 1)).astype(int).T
    return np.sort(bgr[rows, columns], axis=0)[len(points) // 2].astype(np.float32)


def is_bare(bgr: Array, ball: Ball, floor: Array | None) -> bool:
    """Whether the middle of where the ball should be shows nothing but green, or the colour `floor`."""
    half = max(1.0, 0.6 * ball.radius)
    step = int(half / 8) + 1
    top, left = max(0, int(ball.y - half)), max(0, int(ball.x - half))
    pixels = bgr[top : int(ball.y + half) + 1 : step, left : int(ball.x + half) + 1 : step]
    bare = pixels[..., 1] > _GREEN_MARGIN * np.maximum(pixels[..., 0], pixels[..., 2])
    if floor is not None:
        bare |= (np.abs(pixels - floor) < _SAME_COLOR[0] + _SAME_COLOR[1] * floor).all(axis=2)
    return bool(np.count_nonzero(bare) > _BARE_SHARE * bare.size)
