"""Learning the ball's and the field's colours from pixels, or from frames whose balls are labelled."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from ballhawk.color.pixels import LEVELS, bgr_to_yuv
from ballhawk.color.table import BALL, CORE, FIELD, ColorTable
from ballhawk.core import Array, BallhawkError
from ballhawk.labels import Box

_NONE = np.empty((0, 3), np.uint8)
_GRAYS = np.arange(256).repeat(3).reshape(-1, 3)
_PER_BALL = 200
_PER_FRAME = 3000
_DRAWS = 300_000
_BLUR = 0.45
"""Motion blur mixes up to this much of the field into a ball's colour."""
_SATURATION = 0.12
_CAST = 0.04
"""Standard deviations of the log of each."""


class Samples(NamedTuple):
    """uint8 (pixels, 3) BGR values of the ball, of the field, and of anything else."""

    ball: Array
    field: Array
    other: Array = _NONE


def learn_table(
    ball: Array, field: Array, other: Array = _NONE, *, keep: float = 0.9, core: float = 0, light: float = 0.2
) -> ColorTable:
    """Return a table of the colours "ball" and "field". A handful of pixels is enough.

    Each sample is spread over brighter, darker, paler, richer and tinted versions of itself. The ball then takes the
    colours that are most typical of it and least of the rest.

    Args:
        ball: (pixels, 3) BGR values on balls.
        field: the same on the field. It may be empty.
        other: the same on things that are neither.
        keep: the share of the ball's pixels that its colour should cover.
        core: if not 0, the smaller share that a third colour, "core", should cover.
        light: how much the brightness may change, as the standard deviation of its log.
    """
    if not np.size(ball):
        raise BallhawkError("there are no ball pixels to learn a colour from")
    on_ball, on_field, elsewhere = (_density(pixels, light) for pixels in (ball, field, other))
    odds = on_ball / (on_field + elsewhere + 0.1 / LEVELS**3)
    is_ball = _most(on_ball * (odds > 1), odds, keep)
    not_field = elsewhere if np.size(other) else _density(_GRAYS, light)
    colors = {BALL: is_ball, FIELD: _most(on_field, on_field, 0.995) & (on_field > 0.3 * not_field) & ~is_ball}
    if core:
        colors[CORE] = is_ball & _most(on_ball * (odds > 1), odds, core)
    return ColorTable.from_cells(colors)


def sample_frames(frames: Iterable[tuple[Array, Sequence[Box]]], *, white: bool = False) -> Samples:
    """Pick pixels for `learn_table` from (BGR frame, the boxes of all its balls).

    The field is whatever colour usually surrounds the balls. With `white`, only the brighter half of each ball counts,
    which leaves out the dark panels of a patterned one.
    """
    rng = np.random.default_rng(0)
    balls, backgrounds = [], []
    for bgr, boxes in frames:
        height, width = bgr.shape[:2]
        x, y = rng.integers(width, size=_PER_FRAME), rng.integers(height, size=_PER_FRAME)
        clear = np.ones(_PER_FRAME, bool)
        for box in boxes:
            clear &= np.hypot(x + 0.5 - box.x, y + 0.5 - box.y) > box.side
            inside, around = _ring(bgr, box, 0, 0.75, rng), _ring(bgr, box, 1.5, 3, rng)
            if len(inside) and len(around):
                balls.append((inside, around, np.median(_tint(around), 0)))
        backgrounds.append(bgr[y[clear], x[clear]])
    if not balls:
        raise BallhawkError("there is no labelled ball to learn a colour from")
    usual = np.median([ground for _, _, ground in balls], 0)
    background = np.concatenate(backgrounds)
    green = _like(_tint(background), usual)
    on_ball, on_field = [], [background[green]]
    for inside, around, ground in balls:
        if _like((ground + usual) / 2, usual):
            on_field.append(around[_like(_tint(around), ground)])
        if white:
            inside = inside[inside.sum(1) >= np.median(inside.sum(1))]
        else:
            blur = rng.uniform(0, _BLUR, (len(inside), 1)) * (rng.random((len(inside), 1)) < 0.5)
            inside = (inside + blur * (np.median(around, 0) - inside)).astype(np.uint8)
        distinct = ~_like(_tint(inside), ground)
        on_ball.append(inside[distinct] if distinct.mean() > 0.25 else inside)
    return Samples(np.concatenate(on_ball), np.concatenate(on_field), background[~green])


def _ring(bgr: Array, box: Box, inner: float, outer: float, rng: np.random.Generator) -> Array:
    """Pixels between two multiples of the ellipse in a box."""
    offset = np.sqrt(rng.uniform(inner**2, outer**2, _PER_BALL)) * np.exp(2j * np.pi * rng.random(_PER_BALL))
    x, y = box.x + offset.real * box.width / 2, box.y + offset.imag * box.height / 2
    seen = (x >= 0) & (x < bgr.shape[1]) & (y >= 0) & (y < bgr.shape[0])
    return bgr[y[seen].astype(int), x[seen].astype(int)]


def _tint(bgr: Array) -> Array:
    """Chroma over brightness, which a shadow leaves as it is."""
    yuv = bgr_to_yuv(bgr).astype(np.float32)
    return (yuv[:, 1:] - 128) / (yuv[:, :1] + 16)


def _like(tint: Array, model: Array) -> Array:
    return np.linalg.norm(tint - model, axis=-1) < max(0.55 * float(np.linalg.norm(model)), 0.04)


def _density(bgr: Array, light: float) -> Array:
    """The (64, 64, 64) distribution over YUV of these pixels under other light. Fewer pixels are spread wider."""
    pixels = np.asarray(bgr, np.float32).reshape(-1, 3)
    if not len(pixels):
        return np.zeros((LEVELS,) * 3, np.float32)
    rng = np.random.default_rng(0)
    doubt = 1 + 1.5 / len(pixels) ** 0.25
    drawn = pixels[rng.integers(len(pixels), size=_DRAWS)]
    gain, saturation = np.exp(rng.standard_normal((2, _DRAWS, 1), np.float32) * doubt * [[[light]], [[_SATURATION]]])
    drawn *= np.exp(rng.standard_normal(drawn.shape, np.float32) * _CAST)
    gray = drawn.mean(1, keepdims=True)
    cells = bgr_to_yuv(np.clip((gray + (drawn - gray) * saturation) * gain, 0, 255)) // (256 // LEVELS)
    counts = np.bincount(np.ravel_multi_index(tuple(cells.T), (LEVELS,) * 3), minlength=LEVELS**3)
    density: Array = counts.reshape((LEVELS,) * 3).astype(np.float32) / _DRAWS
    for sigma in (2, 0.6 * doubt, 0.6 * doubt):
        blurred = cv2.GaussianBlur(density.reshape(LEVELS, -1), (1, 0), 0, sigmaY=sigma)
        density = np.moveaxis(blurred.reshape(density.shape), 0, -1)
    return density


def _most(density: Array, merit: Array, share: float) -> Array:
    """The cells of highest merit that together hold a share of the density."""
    held = density > 0
    if not held.any():
        return held
    order = np.argsort(-merit[held])
    total = density[held][order].cumsum(dtype=float)
    return held & (merit >= merit[held][order][np.searchsorted(total, share * total[-1])])
