"""The pitch in perspective: carpet, markings, goals and the hall behind them."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import cv2
import numpy as np

from ballhawk.core import Array
from ballhawk.synthetic.chance import Rng, any_color, clouds, color, dark_color, pick, speckle, white_color

_NEAREST = 0.03
_FRACTION_BITS = 3


@dataclass(frozen=True)
class View:
    """A pinhole camera over flat ground. The world has x to the right, y ahead and z up, in metres."""

    size: tuple[int, int]
    focal: float
    height: float
    horizon: float
    """The row of the horizon, which is negative when the camera looks down."""
    roll: float = 0

    @cached_property
    def _matrix(self) -> Array:
        pitch = math.atan2(self.size[1] / 2 - self.horizon, self.focal)
        turn = cv2.Rodrigues(np.array([0.0, 0, self.roll]))[0] @ cv2.Rodrigues(np.array([pitch + math.pi / 2, 0, 0]))[0]
        lens = np.array([[self.focal, 0, self.size[0] / 2], [0, self.focal, self.size[1] / 2], [0, 0, 1]])
        return lens @ np.column_stack([turn, -self.height * turn[:, 2]])

    @cached_property
    def _inverse(self) -> Array:
        return np.linalg.inv(self._matrix[:, [0, 1, 3]])

    def project(self, x: float, y: float, z: float = 0) -> tuple[float, float, float]:
        """Return a point's column, its row, and the pixels that a metre spans there."""
        u, v, depth = (self._matrix @ (x, y, z, 1)).tolist()
        depth = max(depth, _NEAREST)
        return u / depth, v / depth, self.focal / depth

    def ground(self, column: float, row: float) -> Array:
        """Return the (x, y) on the ground that a pixel shows, no more than 30 m away."""
        x, y, nearness = self._inverse @ (column, row, 1)
        return np.array([x, y]) / max(nearness, 1 / 30)

    def fill(self, mask: Array, polygon: Array) -> None:
        """Set the pixels of a convex (n, 2) ground polygon in a mask of any resolution."""
        points = polygon @ self._matrix[:, :2].T + self._matrix[:, 3]
        if points[:, 2].min() < _NEAREST:
            kept = []
            for a, b in pairwise([*points, points[0]]):
                if a[2] >= _NEAREST:
                    kept.append(a)
                if (a[2] >= _NEAREST) != (b[2] >= _NEAREST):
                    kept.append(a + (b - a) * (_NEAREST - a[2]) / (b[2] - a[2]))
            if not kept:
                return
            points = np.array(kept)
        pixels = points[:, :2] / points[:, 2:] * (mask.shape[1] / self.size[0] * 2**_FRACTION_BITS)
        cv2.fillConvexPoly(mask, pixels.astype(np.int32), 255, cv2.LINE_8, _FRACTION_BITS)


class Markings:
    """White paint on the ground, collected at twice the frame's resolution so that far lines stay thin."""

    def __init__(self, view: View, width: float = 0.05) -> None:
        self.view, self.width = view, width
        self._mask = np.zeros((2 * view.size[1], 2 * view.size[0]), np.uint8)

    def line(self, start: Array, end: Array) -> None:
        along = (end - start) * (self.width / 2 / math.dist(start, end))
        across = np.array([-along[1], along[0]])
        start, end = start - along, end + along
        self.view.fill(self._mask, np.array([start - across, start + across, end + across, end - across]))

    def circle(self, centre: Array, radius: float) -> None:
        for start, end in pairwise(centre + radius * heading(np.linspace(0, math.tau, 25))):
            self.line(start, end)

    def spot(self, centre: Array, radius: float) -> None:
        self.view.fill(self._mask, centre + radius * heading(np.linspace(0, math.tau, 16)))

    def junction(self, centre: Array, angle: float, arms: list[int], length: float) -> None:
        """Paint lines out from a point, at the quarter turns in `arms`."""
        for arm in arms:
            self.line(centre, centre + length * heading(angle + arm * math.pi / 2))

    def paint(self, rng: Rng, canvas: Array, tint: Array, ground: Array, wear: float = 0) -> None:
        """Blend the paint into the canvas where the uint8 mask `ground` is set. `wear`, 0 to 1, lets grass through."""
        alpha = cv2.bitwise_and(cv2.resize(self._mask, self.view.size), ground)
        if wear:
            blades = speckle(rng, self.view.size, pick(rng, [0.7, 1.2]))
            alpha = cv2.multiply(alpha, cv2.convertScaleAbs(blades, alpha=wear, beta=255 - 270 * wear), scale=1 / 255)
        bare = cv2.multiply(canvas, cv2.cvtColor(255 - alpha, cv2.COLOR_GRAY2BGR), scale=1 / 255)
        cv2.add(bare, cv2.merge([cv2.convertScaleAbs(alpha, alpha=float(level)) for level in tint]), canvas)


def heading(angle: float | Array) -> Array:
    """Return the unit vector of an angle, or a row for each of several."""
    return np.array([np.cos(angle), np.sin(angle)]).T


def carpet_color(rng: Rng) -> Array:
    """Return a green as cameras see it, from olive to teal to nearly black."""
    if rng.random() < 0.15:
        return color(rng, (60, 200), (0.05, 0.6), (0.08, 0.3))
    return color(rng, pick(rng, [(85, 150), (65, 185)]), (0.35, 0.95), (0.18, 0.7))


def carpet(rng: Rng, size: tuple[int, int], green: Array) -> Array:
    """Return a frame of carpet or artificial grass."""
    blades = speckle(rng, size, pick(rng, [0.7, 1.2, 2.0]))
    rough, uneven = rng.uniform(0.03, 0.8) ** 2 + 0.05, rng.uniform(0.03, 0.2)
    level = cv2.addWeighted(blades, rough, clouds(rng, size, (4, 6)), uneven, 128 * (1 - rough - uneven))
    return cv2.merge([cv2.convertScaleAbs(level, alpha=2 * float(channel)) for channel in green])


def hall(rng: Rng, size: tuple[int, int]) -> Array:
    """Return a wall of random furniture, signs and lamps."""
    width, height = size
    paints = [white_color, white_color, dark_color, dark_color, any_color]
    canvas = cv2.resize((rng.random((3, 4, 1)) * pick(rng, paints)(rng) * 255).astype(np.uint8), size)
    for _ in range(rng.integers(20, 90)):
        paint = (pick(rng, paints)(rng) * rng.uniform(100, 255)).tolist()
        x, y = int(rng.integers(width)), int(rng.integers(height))
        across, down = (3 * 30 ** rng.random(2)).astype(int).tolist()
        kind = rng.random()
        if kind < 0.55:
            cv2.rectangle(canvas, (x, y), (x + across, y + down), paint, cv2.FILLED)
        elif kind < 0.75:
            cv2.line(canvas, (x, y), (x + int(rng.normal(0, 60)), y + int(rng.normal(0, 60))), paint, 1 + down // 25)
        elif kind < 0.88:
            cv2.ellipse(canvas, (x, y), (across // 3, down // 3), 0, 0, 360, paint, pick(rng, [cv2.FILLED, 2]))
        else:
            word = "".join(pick(rng, "ABCDGOQRS0689@&abdego") for _ in range(rng.integers(1, 7)))
            cv2.putText(canvas, word, (x, y), cv2.FONT_HERSHEY_SIMPLEX, 0.3 + down / 50, paint, 1 + down // 30)
    return canvas


def panel(canvas: Array, view: View, start: Array, end: Array, heights: tuple[float, float], paint: Array) -> None:
    """Draw an upright board between two points of the ground."""
    feet = start, end, end, start
    corners = [view.project(x, y, z)[:2] for (x, y), z in zip(feet, np.repeat(heights, 2), strict=True)]
    cv2.fillConvexPoly(canvas, np.array(corners, np.int32), (255 * paint).tolist(), cv2.LINE_AA)


def goal(rng: Rng, canvas: Array, view: View, posts: tuple[Array, Array], tint: Array) -> None:
    """Draw a goal with round posts, and perhaps its net."""
    top, thickness = rng.uniform(1.4, 2.2) * view.height, rng.uniform(0.1, 0.22) * view.height
    left, right = posts

    def bar(start: tuple[float, ...], end: tuple[float, ...], width: float, level: float) -> None:
        (*a, scale_a), (*b, scale_b) = view.project(*start), view.project(*end)
        pixels = int(np.clip(width * min(scale_a, scale_b), 1, 90))
        cv2.line(canvas, [*map(int, a)], [*map(int, b)], (255 * level * tint).tolist(), pixels, cv2.LINE_AA)

    if rng.random() < 0.5:
        level, behind = rng.uniform(0.3, 0.8), np.array([0, view.height])
        for foot in np.linspace(left + behind, right + behind, 20):
            bar((*foot, 0), (*foot, top), 0, level)
        for z in np.linspace(0, top, 10):
            bar((*left + behind, z), (*right + behind, z), 0.03 * (z == 0), level)
    for width, level in ((1, 0.7), (0.7, 0.85), (0.35, 0.95)):
        bar((*left, top), (*right, top), thickness * width, level)
        for post in posts:
            bar((*post, 0), (*post, top), thickness * width, level)
