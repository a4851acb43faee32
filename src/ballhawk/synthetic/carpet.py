"""The ground: the carpet, the floor around it, and what lies or shines on it."""

import math

import cv2
import numpy as np

from ballhawk.core import Array
from ballhawk.geometry import Camera
from ballhawk.synthetic.chance import (
    Rng,
    any_color,
    clouds,
    color,
    dark_color,
    heading,
    log_uniform,
    pick,
    speckle,
    white_color,
)
from ballhawk.synthetic.stage import FRACTION_BITS, Stage, as_mask, fixed_point
from ballhawk.synthetic.venues import Span

_STEP, _RAY_STEP = 4, 16
"""The ground is worked out at every fourth pixel, from rays at every sixteenth."""


class GroundView:
    """The point of the ground that each pixel of a posed camera shows."""

    def __init__(self, camera: Camera) -> None:
        assert camera.pose
        self.size, pose = camera.lens.size, camera.pose
        across, down = ((np.arange(-1, side // _RAY_STEP + 2) + 0.5) * _RAY_STEP for side in self.size)
        rays = np.nan_to_num(camera.lens.rays(np.dstack(np.meshgrid(across, down)))) @ pose.optical.T
        zoom = _RAY_STEP // _STEP
        rays = cv2.resize(rays.astype(np.float32), None, fx=zoom, fy=zoom)
        x, y, up = cv2.split(rays[zoom:, zoom:][: -(-self.size[1] // _STEP), : -(-self.size[0] // _STEP)])
        self.drop = -up
        """The sine of each ray's angle below the horizon."""
        self._x = cv2.addWeighted(self.drop, pose.x, x, pose.height, 0)
        self._y = cv2.addWeighted(self.drop, pose.y, y, pose.height, 0)
        self.nearness = np.maximum(self.drop, 0.02) / pose.height
        """One over the distance in metres."""

    def enlarged(self, coarse: Array) -> Array:
        return np.ascontiguousarray(cv2.resize(coarse, None, fx=_STEP, fy=_STEP)[: self.size[1], : self.size[0]])

    def inside(self, half: Span) -> Array:
        """Return the uint8 mask of a rectangle about the centre mark, given half its length and width."""
        margin = np.minimum(half[0] * self.drop - np.abs(self._x), half[1] * self.drop - np.abs(self._y))
        return as_mask(self.enlarged(margin) > 0)

    def sample(self, texture: Array, per_metre: Span) -> Array:
        """Return a texture laid on the ground and repeated, at the coarse pixels."""
        drop = np.maximum(self.drop, 0.02)
        x, y = (values / drop * np.float32(scale) for values, scale in zip((self._x, self._y), per_metre, strict=True))
        return cv2.remap(texture, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)


def carpet_color(rng: Rng) -> Array:
    """Return a green as cameras see it, from olive to teal to nearly black."""
    if rng.random() < 0.13:
        return color(rng, (60, 200), (0.1, 0.6), (0.08, 0.3))
    return color(rng, pick(rng, [(85, 150), (65, 185)]), (0.35, 0.95), (0.18, 0.72))


def floor_color(rng: Rng) -> Array:
    """Return concrete, wood, or a dark or coloured mat."""
    grey, wood = white_color(rng) * rng.uniform(0.2, 0.9), color(rng, (15, 45), (0.2, 0.6), (0.3, 0.85))
    return pick(rng, [grey, grey, grey, wood, dark_color(rng), color(rng, (200, 370), (0.3, 0.8), (0.2, 0.6))])


def surface(rng: Rng, view: GroundView, tint: Array, roughness: float) -> Array:
    """Return a frame of carpet, grass or floor: blotchy, perhaps laid in strips, and paler where it is seen flat."""
    level = np.ones_like(view.drop)
    for per_metre, depth in ((rng.uniform(0.3, 1.5), 0.18), (rng.uniform(4, 25), 0.16)):
        bumps = rng.standard_normal((32, 32), np.float32) * np.float32(depth * rng.random() ** 2)
        level += view.sample(bumps, (per_metre, per_metre)) * np.minimum(view.nearness * 12 / per_metre, 1)
    if rng.random() < 0.25:
        strips = np.repeat(rng.normal(0, 0.09, (1, 6)), 32, 1).astype(np.float32)
        level += view.sample(
            *pick(rng, [(strips, (rng.uniform(12, 50), 0)), (strips.T.copy(), (0, rng.uniform(12, 50)))])
        )
    flat = np.exp(-4 * np.maximum(view.drop, 0))
    sheen = (tint.mean() * rng.uniform(0, 0.5) * rng.random() + tint * rng.uniform(-0.25, 0.4)).astype(np.float32)
    colors = cv2.transform(cv2.merge([level, flat]), 255 * np.column_stack([tint, sheen]))
    smooth = view.enlarged(cv2.convertScaleAbs(np.maximum(colors, 0)))
    fade = view.enlarged(cv2.convertScaleAbs(np.minimum(view.nearness + 0.15, 1), alpha=255 * roughness))
    blades = cv2.multiply(speckle(rng, view.size, pick(rng, [0.5, 0.7, 1.2, 2.0])), fade, scale=1 / 255)
    blades = cv2.addWeighted(blades, 1, fade, -128 / 255, 128)
    return cv2.multiply(smooth, cv2.cvtColor(blades, cv2.COLOR_GRAY2BGR), scale=1 / 128)


def scatter(rng: Rng, stage: Stage) -> None:
    """Draw cables, seams, tape and crumbs, none of which is a line or a mark."""
    width, height = stage.size
    alpha = np.zeros((height, width), np.uint8)
    starts = stage.camera.pixel_to_ground(rng.random((int(rng.integers(1, 4)), 2)) * stage.size)
    for start in starts[np.isfinite(starts[:, 0])]:
        curl = pick(rng, [0, 0.25, 0.25, 0.6])
        turns = rng.uniform(0, math.tau) + np.cumsum(cv2.blur(rng.normal(0, 2 * curl, (60, 1)), (1, 4))[:, 0])
        path = stage.camera.ground_to_pixel(start + np.cumsum(log_uniform(rng, 0.005, 0.06) * heading(turns), 0))
        thickness = np.clip(np.nan_to_num(stage.upright(start)[1]) * rng.uniform(0.003, 0.01), 0.3, 7)
        if np.isfinite(path).all():
            level, weight = 255 * min(thickness, 1), max(1, int(thickness))
            cv2.polylines(alpha, [fixed_point(path)], False, level, weight, cv2.LINE_AA, FRACTION_BITS)
    for x, y in (rng.random((pick(rng, [0, 0, 4, 25]), 2)) * stage.size).astype(int).tolist():
        cv2.circle(alpha, (x, y), int(rng.random() < 0.3), rng.uniform(60, 220), cv2.FILLED)
    paint = pick(rng, [dark_color] * 3 + [any_color, white_color])(rng) * stage.white * rng.uniform(0.5, 1)
    stage.blend(cv2.bitwise_and(alpha, stage.ground), paint)


def scuff(rng: Rng, stage: Stage) -> None:
    """Draw pale, ragged patches where the carpet is worn. A penalty mark is brighter, and has a shape."""
    alpha: Array = np.zeros(stage.ground.shape, np.uint8)
    for centre in stage.camera.pixel_to_ground(rng.random((int(rng.integers(2, 9)), 2)) * stage.size):
        spread, level = 0.006 * 7 ** rng.random(2), rng.uniform(80, 230)
        specks = stage.camera.ground_to_pixel(centre + spread * rng.normal(size=(int(rng.integers(4, 50)), 2)))
        for x, y in specks[(np.abs(specks) < 1e4).all(1)].astype(int).tolist():
            cv2.circle(alpha, (x, y), pick(rng, [0, 1, 1, 2]), level * rng.uniform(0.5, 1), cv2.FILLED)
    alpha = cv2.blur(alpha, (pick(rng, [1, 2, 3, 4]),) * 2)
    stage.blend(cv2.bitwise_and(alpha, stage.ground), color(rng, (30, 100), (0, 0.3), (0.8, 1)) * stage.white)


def shine(rng: Rng, stage: Stage, view: GroundView) -> None:
    """Lay the sun from a hall's windows on the ground, or the soft shadows of what stands around."""
    if rng.random() < 0.55:
        pane: Array = np.pad(np.ones((13, 13)), (0, int(rng.integers(1, 5))))
        panes = np.kron(rng.random((6, 6)) < rng.uniform(0.15, 0.6), pane)
        turn = cv2.getRotationMatrix2D((48, 48), rng.uniform(0, 180), 1)
        pattern = cv2.warpAffine(panes.astype(np.float32), turn, (96, 96), borderMode=cv2.BORDER_WRAP)
        shade, sun = rng.uniform(0.25, 0.9), log_uniform(rng, 1.3, 4.5)
    else:
        pattern, shade, sun = (clouds(rng, (96, 96), (9, 9)) > 70).astype(np.float32), rng.uniform(0.45, 0.85), 1.0
    lit = view.enlarged(cv2.convertScaleAbs(view.sample(pattern, (rng.uniform(6, 25), rng.uniform(6, 25))), alpha=255))
    gain = cv2.convertScaleAbs(lit, alpha=50 * (sun - shade) / 255, beta=50 * shade)
    cv2.copyTo(
        cv2.multiply(stage.canvas, cv2.cvtColor(gain, cv2.COLOR_GRAY2BGR), scale=1 / 50), stage.ground, stage.canvas
    )
    if sun > 3:  # the sensor overflows into its other colours
        stage.blend(cv2.bitwise_and(cv2.convertScaleAbs(lit, alpha=rng.uniform(0, 0.9)), stage.ground), np.ones(3))
