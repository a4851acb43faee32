"""Which patches are worth classifying: colour masks, the field outline and white counts."""

from typing import NamedTuple

import cv2
import numpy as np

from ballhawk.color import BALL, FIELD, ColorTable, field_outline, outline_top
from ballhawk.color.table import cell_centers
from ballhawk.core import Array
from ballhawk.detectors.patch.grid import Grid

FIELD_STEP = 4


class Regions(NamedTuple):
    """What colour says of a frame."""

    white: Array
    """uint8 (height, width), 1 on ball white."""
    green: Array
    """The same for field green, at every `FIELD_STEP`th pixel."""
    outline: Array
    """The field's convex polygon, (corners, 2)."""
    squares: Array
    """The regions of interest, as int (N, 3) of left, top and side."""


def default_colors() -> ColorTable:
    """Return a green and a white that need no calibration: any green from yellowish to teal, and anything pale.

    Cameras drain dark colours, so a dark field need be only faintly green.
    """
    y, u, v = np.moveaxis(cell_centers().astype(np.float32) - [0, 128, 128], -1, 0)
    blueness, redness = u / (y + 16), v / (y + 16)
    greenness = -redness - 0.5 * blueness
    green = (greenness > np.interp(y, [60, 110], [0.01, 0.1])) & (redness < 0.04) & (blueness < 0.25) & (y > 15)
    white = (y > 60) & (np.hypot(blueness, redness) < np.interp(y, [60, 120, 220], [0.12, 0.2, 0.4]))
    return ColorTable.from_cells({BALL: white, FIELD: green})


def find_regions(bgr: Array, colors: ColorTable, grid: Grid, min_white: int) -> Regions:
    """Return the patches that touch the field and hold more than `min_white` white pixels."""
    white, green = colors.mask(bgr, BALL), colors.mask(bgr, FIELD, step=FIELD_STEP)
    outline = field_outline(green, step=FIELD_STEP)
    squares = grid.squares(bgr.shape[1], bgr.shape[0])
    left, top, side = squares.T
    right, bottom = left + side, top + side
    sums = cv2.integral(white)
    counts = sums[bottom, right] - sums[bottom, left] - sums[top, right] + sums[top, left]
    touches = bottom > outline_top(outline, left + side * np.linspace(0, 1, 3)[:, None]).min(axis=0)
    return Regions(white, green, outline, squares[touches & (counts > min_white)])
