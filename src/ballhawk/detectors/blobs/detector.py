"""From a frame to regions, and from regions to balls."""

import math

import numpy as np
from numba import boolean, float64

from ballhawk.color import ColorTable, Region, RegionFinder
from ballhawk.color.compiled import given, inline, kernel
from ballhawk.color.pixels import FRAME, LAYOUT, LOOKUP, Pixels, layout_of, look_up, open_pixels
from ballhawk.color.runs import AREA, BOTTOM, LEFT, RIGHT, SUM_X, SUM_Y, TOP
from ballhawk.color.surroundings import IS_FIELD, ramp, setting
from ballhawk.core import Array, Ball, BallhawkError, Detector, Model
from ballhawk.sources import check_frame

MAX_CANDIDATES = 128
"""Only this many of the largest regions are scored."""

_MIN_AREA = 4
_NOISY = 1 / 150
"""With more regions than this for each pixel, a frame is noise, and regions of up to `_NOISE_AREA` arise by chance."""
_NOISE_AREA = 256


def ball_colors(model: Model) -> tuple[ColorTable, tuple[str, ...]]:
    """Return a model's table and the names of its ball colour and, if it has one, its field colour."""
    table = ColorTable.from_model(model)
    names = tuple(name for name in (model.settings["ball"], model.settings["field"]) if name is not None)
    try:
        return table, tuple(table.names[table.index(str(name))] for name in names or (None,))
    except BallhawkError as error:
        raise ValueError(error) from error


class BlobsDetector(Detector):
    """Scores each region of ball colour by its size, its shape and what lies around it."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.threshold = model.threshold
        self.table, self.colors = ball_colors(model)
        self._field_required = bool(model.settings["field_required"])
        self._finder = RegionFinder(self.table, self.colors[:1], {self.colors[0]: float(model.settings["merge"])})

    def regions(self, frame: Array, encoding: str = "bgr8") -> list[Region]:
        """Return the merged regions of ball colour, largest first."""
        return self._finder.find(frame, encoding, min_area=_MIN_AREA)

    def detect(self, frame: Array, encoding: str = "bgr8") -> list[Ball]:
        """Return the balls in a uint8 frame, best score first. A ball's centre is the centroid of what is visible."""
        frame, encoding = check_frame(frame, encoding)
        regions, specks = self._finder.measure(frame, encoding, _MIN_AREA)
        if specks > max(_NOISY * frame.shape[0] * frame.shape[1], 8):
            regions = regions[regions[:, AREA] > _NOISE_AREA]
        if not len(regions):
            return []
        pixels = frame, layout_of(frame, encoding), self.table.lookup(self.colors, encoding)
        required = self._field_required and len(self.colors) > 1
        balls = _pick()(*pixels, regions[:MAX_CANDIDATES], required, self.threshold)
        return sorted(map(Ball._make, balls.tolist()), key=lambda ball: -ball.score)


@inline
def _shows_field(pixels: Pixels) -> bool:
    field = 0
    for row in range(1, 16, 2):
        for column in range(1, 16, 2):
            field += look_up(pixels, column * pixels.width // 16, row * pixels.height // 16) == IS_FIELD
    return field >= 8


@kernel(FRAME, LAYOUT, LOOKUP, given("int64", 2), boolean, float64)
def _pick(frame: Array, layout: Array, lookup: Array, regions: Array, field_required: bool, threshold: float) -> Array:
    """The x, y, radius and score of each region that could be a ball."""
    pixels = open_pixels(frame, layout, lookup)
    on_field = field_required or _shows_field(pixels)
    balls = np.empty((len(regions), 4))
    count = 0
    for region in regions:
        area, width, height = region[AREA], region[RIGHT] - region[LEFT], region[BOTTOM] - region[TOP]
        x, y = region[SUM_X] / area / 2, region[SUM_Y] / area / 2
        radius = math.sqrt(area / math.pi)
        # Blur stretches a ball, and the edge of the frame can leave just a sliver of it.
        cut = region[LEFT] == 0 or region[RIGHT] == pixels.width if width < height else False
        cut |= region[TOP] == 0 or region[BOTTOM] == pixels.height if height < width else False
        roundness = ramp(min(width, height) / max(width, height) * (1.6 if cut else 1), 0.15, 0.6)
        fullness = ramp(area / (width * height), 0.25, 0.65)
        size = ramp(radius, 0.7, 2 + min(max(pixels.width, pixels.height), 640) / 320)
        size *= 1 - 0.2 / math.sqrt(radius)  # of two perfect balls, the larger comes first
        score = roundness * fullness * size * setting(pixels, x, y, width / 2, height / 2, on_field)
        if score > 0 and score >= threshold:
            balls[count, 0], balls[count, 1], balls[count, 3] = x, y, score
            balls[count, 2] = max(width, height) / 2 if cut else max(radius, min(width, height) / 2)
            count += 1
    return balls[:count]
