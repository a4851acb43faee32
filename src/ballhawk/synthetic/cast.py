"""The robots, people and litter that stand in scenes: drawn, rendered from meshes, or cut from real frames."""

import math
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from ballhawk.core import Array
from ballhawk.synthetic import figures
from ballhawk.synthetic.chance import Rng, pick

_DRAWN = {
    "robot": figures.robot,
    "person": figures.person,
    "litter": figures.litter,
    "shoulder": figures.shoulder,
    "chair": figures.chair,
    "lump": figures.lump,
}
_DRAWN_SHARE = {"robot": 0.16, "person": 0.45}
"""Of each kind that has better figures too, the share that is drawn from capsules all the same."""


class Figure(NamedTuple):
    """A sprite of a robot, a person or a piece of litter."""

    kind: str
    sprite: Array
    extent: float = 1.0
    """The sprite's longer side, as a share of the figure's standing height."""
    tilt: float = 0.25
    """The angle from above at which it is seen."""
    cut: bool = False
    """Whether its top is missing, so that it belongs at the top of a frame."""
    real: bool = False


class Cast:
    """Hands out figures.

    Args:
        figures: mesh renderings and cut-outs.
        drawn: how many different figures of each kind are drawn from capsules. Each is drawn once and kept.
    """

    def __init__(self, figures: Sequence[Figure] = (), drawn: int = 1500) -> None:
        self._count, self._drawn = drawn, dict[tuple[str, int], Figure]()
        self._groups = {
            kind: [
                group for real in (False, True) if (group := [f for f in figures if (f.kind, f.real) == (kind, real)])
            ]
            for kind in _DRAWN
        }

    def pick(self, rng: Rng, kind: str, tilt: float = 0.2, height: float = 0, *, cut: bool = False) -> Figure:
        """Return a figure that suits being seen from `tilt` radians above, at `height` pixels.

        With `cut`, its top may be missing.
        """
        if self._groups[kind] and rng.random() >= _DRAWN_SHARE[kind]:
            for group in (pick(rng, self._groups[kind]), self._groups[kind][0]):
                options = [pick(rng, group) for _ in range(4)]
                options = [f for f in options if (cut or not f.cut) and (not f.real or 3.5 * len(f.sprite) > height)]
                if options:
                    return _varied(rng, min(options, key=lambda option: abs(option.tilt - tilt)))
        key = kind, int(rng.integers(self._count))
        if key not in self._drawn:
            self._drawn[key] = Figure(kind, _DRAWN[kind](np.random.default_rng([list(_DRAWN).index(kind), key[1]])))
        return self._drawn[key]


def _varied(rng: Rng, figure: Figure) -> Figure:
    """Mirror a figure, and give a real one another jersey by turning its hues, which leaves white and grey alone."""
    sprite = cv2.flip(figure.sprite, 1) if rng.random() < 0.5 else figure.sprite
    if figure.kind == "robot" and rng.random() < (0.1 if figure.real else 0.5):
        sprite = _vented(rng, sprite)
    if figure.real and figure.kind == "robot":
        turn, grey, mix = (
            cv2.Rodrigues(np.ones(3) * rng.uniform(0, math.tau) / 3**0.5)[0],
            np.full((3, 3), 1 / 3),
            np.eye(4),
        )
        mix[:3, :3] = grey + rng.uniform(0.3, 1.2) * (turn - grey) if rng.random() < 0.7 else np.eye(3)
        sprite = cv2.transform(_bent(rng, sprite) if rng.random() < 0.7 else sprite, mix)
        if not figure.cut and rng.random() < 0.07:  # fallen
            sprite = cv2.resize(np.ascontiguousarray(np.rot90(sprite, pick(rng, [1, 3]))), None, fx=1, fy=0.75)
    return figure._replace(sprite=sprite)


def _bent(rng: Rng, sprite: Array) -> Array:
    """Give a sprite other proportions within its box, since real cut-outs are few enough to be learned by heart."""
    height, width = sprite.shape[:2]
    shifts = rng.normal(0, (0.07 * width, 0.045 * height), (5, 3, 2)).astype(np.float32)
    shifts[:, [0, -1], 0] = shifts[[0, -1], :, 1] = 0
    columns, rows = np.linspace(0, 2, width, dtype=np.float32), np.linspace(0, 4, height, dtype=np.float32)
    knots = np.dstack(np.meshgrid(columns, rows))
    places = knots * np.array([(width - 1) / 2, (height - 1) / 4], np.float32)
    x, y = cv2.split(places + cv2.remap(shifts, knots[..., 0], knots[..., 1], cv2.INTER_LINEAR))
    return cv2.remap(sprite, x, y, cv2.INTER_LINEAR)


def _vented(rng: Rng, sprite: Array) -> Array:
    """Give a robot dark soles, and the slots and holes around its joints that make a white machine look like a ball."""
    height = len(sprite)
    shade = np.full(sprite.shape[:2], 255, np.uint8)
    ink, unit = int(rng.integers(15, 90)), height * rng.uniform(0.03, 0.08)
    if rng.random() < 0.6:
        shade[round(height * rng.uniform(0.91, 0.97)) :] = ink
    for level in rng.uniform(0.84, 0.94), *rng.uniform(0.05, 0.8, rng.integers(3)):
        row = int(level * height)
        edges = np.flatnonzero(np.diff(sprite[row, :, 3] > 128, prepend=False, append=False))
        marks = rng.uniform((0, -1.2, 0.12, 0.08), (0.9, 1, 0.7, 0.35), (rng.integers(2, 5), 4)) * unit
        for middle, side, (x, y, across, down) in product(edges.reshape(-1, 2).mean(1), (-1, 1), marks):
            corners = np.array([middle + side * x, row + y]) + np.array([[-across, -down], [across, down]]) * 0.7
            first, last = corners.round().astype(int).tolist()
            cv2.rectangle(shade, first, last, ink, cv2.FILLED)
    return cv2.multiply(sprite, cv2.merge([shade, shade, shade, np.full_like(shade, 255)]), scale=1 / 255)
