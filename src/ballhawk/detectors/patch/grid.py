"""The grid of patches, and cutting squares out of a frame. A square is a row of (left, top, side) in pixels."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from ballhawk.core import Array

CLOSE_UP_RADII = 3.0
"""The side of a patch that is centred on a ball, in radii."""


@dataclass(frozen=True)
class Grid:
    """How a frame is divided into patches. The last row and column end at the frame's edge."""

    size: int = 50
    stride: int = 50
    growth: float = 1.0
    """How many times larger a patch and its stride are at the bottom of the frame than at the top."""

    def __post_init__(self) -> None:
        if not (isinstance(self.size, int) and 16 <= self.size <= 256):
            raise ValueError(f"the patch size must be 16 to 256 pixels, got {self.size}")
        if not (isinstance(self.stride, int) and self.size / 8 <= self.stride <= self.size):
            raise ValueError(f"the stride must be from an eighth of the patch size to all of it, got {self.stride}")
        if not 1 <= self.growth <= 8:
            raise ValueError(f"the growth must be between 1 and 8, got {self.growth}")

    def squares(self, width: int, height: int) -> Array:
        """Return the read-only int (N, 3) squares that cover a frame, row by row."""
        return _squares(self, width, height)


@lru_cache(16)
def _squares(grid: Grid, width: int, height: int) -> Array:
    rows: list[tuple[int, int, int]] = []
    top, bottom = 0, 0
    while bottom < height:
        scale = 1 + (grid.growth - 1) * top / max(height - grid.size * grid.growth, top, 1)
        side = min(round(grid.size * scale), width, height)
        step = min(round(grid.stride * scale), side)
        bottom = min(top + side, height)
        rows += [(left, bottom - side, side) for left in (*range(0, width - side, step), width - side)]
        top += step
    squares = np.array(rows)
    squares.flags.writeable = False
    return squares


def around(circles: Array, radii: float) -> Array:
    """Return the squares, `radii` radii wide, that are centred on (N, 3) rows of x, y and radius."""
    side = circles[:, 2:] * radii
    return np.hstack([circles[:, :2] - side / 2, side])


def cut(bgr: Array, squares: Array, size: int) -> Array:
    """Return the squares of a frame as uint8 (N, size, size, 3). Past the frame's edge, its last pixels repeat."""
    patches = np.empty((len(squares), size, size, 3), np.uint8)
    height, width = bgr.shape[:2]
    for patch, (left, top, side) in zip(patches, squares.tolist(), strict=True):
        if isinstance(side, int) and side == size and 0 <= left <= width - side and 0 <= top <= height - side:
            patch[:] = bgr[top : top + side, left : left + side]
            continue
        samples = size * (2 if side > 1.5 * size else 1)  # averaging two by two keeps grass from aliasing
        step = side / samples
        matrix = np.array([[step, 0, left + (step - 1) / 2], [0, step, top + (step - 1) / 2]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        sampled = cv2.warpAffine(bgr, matrix, (samples, samples), flags=flags, borderMode=cv2.BORDER_REPLICATE)
        patch[:] = sampled if samples == size else cv2.resize(sampled, (size, size), interpolation=cv2.INTER_AREA)
    return patches
