"""Scenes tiled from parts of real frames.

A real frame holds about one ball, and a rendered scene several. A collage shows several real ones at the cost of one
picture, and shows them smaller than they were recorded, as a far ball is.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ballhawk.core import BALL, KINDS, Array, Thing
from ballhawk.synthetic import optics
from ballhawk.synthetic.chance import Rng, log_uniform, pick
from ballhawk.synthetic.photos import Photo, moved
from ballhawk.synthetic.scene import Scene, ball_in, is_clear

_WITHOUT_CONTEXT = frozenset(name for name, kind in KINDS.items() if kind.form != "point")
"""The kinds that a tile can teach. The seams between tiles look too much like posts and crossings."""
_SCALES, _LEAST_RADIUS, _LEAST_SHOWN = (0.45, 1.5), 3.2, 0.6


def collage(rng: Rng, size: tuple[int, int], photos: Sequence[Photo], kind: str) -> Scene:
    """Return a scene whose tiles mostly show a `kind` each. Every one of the `photos` must have a label of it."""
    image = np.empty((size[1], size[0], 3), np.uint8)
    labels: list[Thing] = []
    unsure: list[Thing] = []
    loose, covers = set(), _WITHOUT_CONTEXT
    for top, bottom in _cuts(rng, size[1], 2):
        for left, right in _cuts(rng, size[0], 3 if kind == BALL else 2):
            photo, extent = pick(rng, photos), (right - left, bottom - top)
            subject = pick(rng, [thing for thing in photo.boxes if thing.kind == kind or rng.random() < 0.04])
            view = _view(rng, photo, subject, np.array(extent))
            image[top:bottom, left:right] = photo.warp(photo.image, view, extent)
            view[:, 2] += left, top
            covers &= photo.covers
            for label in photo.boxes:
                thing, shown = _within(moved(label, view), (left, top, right, bottom))
                if shown > 0:
                    (labels if shown > _LEAST_SHOWN and label not in photo.unsure else unsure).append(thing)
                    loose |= {thing} if photo.loose else set()
    image, smear = optics.blur(rng, image) if rng.random() < 0.3 else (image, 0)
    image = optics.expose(rng, image)

    balls = {thing: ball_in(thing) for thing in (*labels, *unsure) if thing.kind == BALL}
    clear = [ball for thing, ball in balls.items() if thing in labels and is_clear(image, ball, smear)]
    scene = Scene(image, clear, tuple(ball for ball in balls.values() if ball not in clear), covers=covers)
    objects, unsure = ([thing for thing in group if thing.kind in covers - {BALL}] for group in (labels, unsure))
    return replace(scene, loose=(*(balls[b] for b in loose if b in balls),), objects=(*objects,), unsure=(*unsure,))


def _cuts(rng: Rng, length: int, parts: int) -> list[tuple[int, int]]:
    inner = (np.arange(1, parts) + rng.uniform(-0.25, 0.25, parts - 1)) * length / parts
    return list(pairwise([0, *inner.astype(int).tolist(), length]))


def _view(rng: Rng, photo: Photo, subject: Thing, size: Array) -> Array:
    """Return the 2x3 matrix that brings a label of a frame, turned and scaled, to somewhere in a tile of `size`."""
    corner, sides = np.reshape(subject.box, (2, 2))
    frame = np.array(photo.image.shape[1::-1])
    scale = min(log_uniform(rng, *_SCALES), (0.8 if subject.kind == BALL else 1.2) * min(size / (sides + 1)))
    scale = max(scale, 2 * _LEAST_RADIUS / max(sides.min(), 4), *(size / frame))
    room = np.maximum(size / scale - sides, 0) / 2
    half = size / scale / 2
    centre = np.clip(corner + sides / 2 + room * rng.uniform(-0.9, 0.9, 2), half, np.maximum(frame - half, half))
    angle = rng.normal(0, 0.25 if subject.kind == BALL else 0.07)
    cos, sin = scale * math.cos(angle), scale * math.sin(angle)
    linear = np.array([[cos, -sin], [sin, cos]]) * (pick(rng, [1, -1]), 1)
    return np.column_stack([linear, size / 2 - linear @ centre])


def _within(thing: Thing, tile: tuple[int, int, int, int]) -> tuple[Thing, float]:
    """Return a label as a tile (left, top, right, bottom) shows it, and the share of it that shows."""
    corner, sides = np.reshape(thing.box, (2, 2))
    low, high = np.clip([corner, corner + sides], tile[:2], tile[2:])
    shown = float(np.prod(high - low) / max(np.prod(sides), 1))
    if thing.kind == BALL:  # it keeps its centre and its radius
        return thing, shown
    (left, top), (width, height) = low.tolist(), (high - low).tolist()
    return thing._replace(x=left + width / 2, y=top + height, box=(left, top, width, height)), shown
