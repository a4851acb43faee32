"""Balls: patterns painted on a lit sphere."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from ballhawk.core import Array
from ballhawk.synthetic.chance import Rng, any_color, color, dark_color, pick, white_color
from ballhawk.synthetic.sprites import Light, as_sprite

Pattern = Callable[[Rng, Array], Array]
"""Maps (n, 3) points of the unit sphere to their (n, 3) BGR albedo."""

_PHI = (1 + 5**0.5) / 2


def _axes(*seeds: tuple[float, float, float]) -> Array:
    """Return one of each opposite pair among the seeds' cyclic shifts and sign changes, as unit rows."""
    points = {tuple(np.roll(s, k) * signs) for s in seeds for k in range(3) for signs in product((1, -1), repeat=3)}
    axes = np.array(sorted(point for point in points if point > (0, 0, 0)), np.float32)
    return axes / np.linalg.norm(axes, axis=1, keepdims=True)


_CUBE, _CORNERS = _axes((1, 0, 0)), _axes((1, 1, 1))
_PENTAGONS, _HEXAGONS = _axes((0, 1, _PHI)), _axes((1, 1, 1), (0, _PHI, 1 / _PHI))


def _nearness(points: Array, axes: Array) -> Array:
    """Return the cosine from each point to its nearest axis."""
    return np.abs(axes @ points.T).max(0)


def _waves(rng: Rng, points: Array, frequency: float) -> Array:
    """Return smooth noise of deviation 1 over the sphere."""
    directions = rng.standard_normal((5, 3), np.float32) * frequency / 1.7
    return np.sin(directions @ points.T + 7 * rng.random((5, 1), np.float32)).sum(0) / 1.6


def _ink(rng: Rng) -> Array:
    return dark_color(rng) if rng.random() < 0.45 else any_color(rng)


def _leather(rng: Rng, points: Array, base: Array) -> Array:
    """Return one colour, with the seams, scuffs and logos of a used ball."""
    albedo = np.tile(base, (len(points), 1))
    if len(points) > 48**2 and rng.random() < 0.5:
        nearness = np.abs(np.vstack([_PENTAGONS / 1.026, _HEXAGONS]) @ points.T)
        albedo[(nearness > nearness.max(0) - 0.008).sum(0, np.uint8) > 1] *= rng.uniform(0.6, 0.95)
    if rng.random() < 0.4:
        albedo *= 1 - rng.uniform(0, 0.08) * np.abs(_waves(rng, points, 5))[:, None]
    if rng.random() < 0.3:
        albedo[(np.abs(points[:, 0]) > rng.uniform(0.9, 0.98)) & (_waves(rng, points, 25) > 0.2)] = _ink(rng)
    return albedo


def classic(rng: Rng, points: Array) -> Array:
    """Twelve black pentagons, as in the Standard Platform League."""
    albedo = _leather(rng, points, white_color(rng))
    inside = _nearness(points, _PENTAGONS) > rng.uniform(1.01, 1.065) * _nearness(points, _HEXAGONS)
    albedo[inside] = dark_color(rng) if rng.random() < 0.93 else any_color(rng)
    return albedo


def panels(rng: Rng, points: Array) -> Array:
    """A motif repeated on each panel, as on most match balls."""
    albedo = _leather(rng, points, white_color(rng))
    if rng.random() < 0.5:  # six long blocks, each at right angles to its neighbours
        sizes = np.abs(points)
        face = sizes.argmax(1)
        along, across = (sizes[np.arange(len(points)), (face + turn) % 3] for turn in (1, 2))
        depth = 1 - np.maximum(along / rng.uniform(0.35, 0.65), across / rng.uniform(0.15, 0.36))
    else:
        axes, widest = pick(rng, [(_CUBE, 0.17), (_CORNERS, 0.13), (_PENTAGONS, 0.085)])
        depth = 1 - np.sqrt(np.abs(1 - _nearness(points, axes)) / (widest * rng.uniform(0.4, 1)))
    depth += rng.uniform(0, 0.3) * _waves(rng, points, rng.uniform(3, 12))
    albedo[depth > 0] = _ink(rng)
    if rng.random() < 0.6:
        albedo[depth + 0.2 * _waves(rng, points, 14) > rng.uniform(0.2, 0.6)] = pick(rng, [_ink, white_color])(rng)
    return albedo


def swirls(rng: Rng, points: Array, base: Array | None = None) -> Array:
    """Ribbons and patches of a few colours."""
    albedo = _leather(rng, points, white_color(rng) if base is None else base)
    field = _waves(rng, points, rng.uniform(2.5, 6))
    level = rng.uniform(-0.2, 0.8)
    for _ in range(rng.integers(1, 4)):
        width = rng.uniform(0.15, 0.5) if level < 0.6 else rng.uniform(0.3, 2)
        albedo[(field > level) & (field < level + width)] = _ink(rng)
        level += width
    return albedo


def white(rng: Rng, points: Array) -> Array:
    return _leather(rng, points, white_color(rng))


def orange(rng: Rng, points: Array) -> Array:
    return np.tile(color(rng, (4, 30), (0.65, 1), (0.85, 1)), (len(points), 1))


def yellow(rng: Rng, points: Array) -> Array:
    """From lemon to the pale peach that an overexposed camera makes of it."""
    base = (
        color(rng, (42, 68), (0.5, 1), (0.85, 1))
        if rng.random() < 0.75
        else color(rng, (25, 55), (0.25, 0.6), (0.9, 1))
    )
    return swirls(rng, points, base) if rng.random() < 0.2 else _leather(rng, points, base)


def colored(rng: Rng, points: Array) -> Array:
    """Any colour but the carpet's, plain or with a pattern."""
    base = color(rng, (185, 400), (0.45, 1), (0.65, 1))
    if rng.random() < 0.3:
        return _leather(rng, points, base)
    return swirls(rng, points, base) if rng.random() < 0.5 else pick(rng, [classic, panels])(rng, points) * base


PATTERNS: dict[Pattern, float] = {
    classic: 0.38,
    panels: 0.27,
    swirls: 0.1,
    white: 0.02,
    orange: 0.05,
    yellow: 0.15,
    colored: 0.03,
}
"""Each pattern's share of rendered balls."""


class Habits(NamedTuple):
    """How balls of a pattern appear in the leagues that play with them. Radii are in pixels; the rest are shares."""

    vivid: bool = False
    """Whether its colour gives it away, so that a ball cut from a photo cannot stand in for it."""
    least_radius: float = 3.0
    least_visible: float = 0.28
    flying: float = 0.05
    least_flying_radius: float = 7
    cut_off: float = 0.02
    behind_a_robot: float = 0
    moving: float = 0.14


_VIVID = Habits(vivid=True, least_radius=2.5, cut_off=0.12, moving=0.3)
HABITS = defaultdict[Pattern, Habits](Habits) | {
    orange: _VIVID,
    yellow: _VIVID._replace(least_visible=0.16, flying=0.42, least_flying_radius=3.2, behind_a_robot=0.3),
}


@cache
def _sphere(side: int) -> tuple[Array, Array]:
    y, x = (np.mgrid[:side, :side].astype(np.float32) + 0.5) * 2 / side - 1
    normals = np.dstack([x, y, np.sqrt(np.maximum(1 - x * x - y * y, 0))])
    normals /= np.linalg.norm(normals, axis=2, keepdims=True)
    return normals, np.clip((1 - np.hypot(x, y)) * side / 2 + 0.5, 0, 1)


def render_ball(rng: Rng, radius: float, pattern: Pattern, turn: Array, light: Light) -> Array:
    """Return a square sprite that the ball fills, detailed enough to be shown at `radius` px."""
    normals, alpha = _sphere(next((side for side in (16, 32, 48, 64, 96) if side >= 2.5 * radius), 144))
    albedo = pattern(rng, normals.reshape(-1, 3) @ turn).reshape(normals.shape)
    return as_sprite(light.shade(albedo, normals), alpha)
