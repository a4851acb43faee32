"""What the spotter learns from, and its loss."""

from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ballhawk.core import Array
from ballhawk.detectors.net import stages
from ballhawk.synthetic import Scene
from ballhawk.synthetic.chance import Rng
from ballhawk.synthetic.optics import color_matrix

WIDTH, HEIGHT = 256, 192
"""The size of a training picture. A stored one is a cell larger, so that each use can shift it."""
SCENE_SIZE = 2 * (WIDTH + stages.CELL), 2 * (HEIGHT + stages.CELL)

_DOUBTFUL, _LOOSE, _TIGHT = range(3)
_Y, _X = (np.mgrid[: HEIGHT // stages.CELL, : WIDTH // stages.CELL].astype(np.float32) + 0.5) * stages.CELL


class Picture(NamedTuple):
    """A scene at the spotter's scale."""

    pixels: Array
    balls: Array
    """Rows of (x, y, radius, kind)."""

    @classmethod
    def of(cls, scene: Scene) -> "Picture":
        kinds = [(ball, _DOUBTFUL) for ball in scene.doubtful]
        kinds += [(ball, _LOOSE if ball in scene.loose else _TIGHT) for ball in scene.balls]
        balls = np.array([(ball.x / 2, ball.y / 2, ball.radius / 2, kind) for ball, kind in kinds]).reshape(-1, 4)
        return cls(stages.shrink(scene.image, (WIDTH + stages.CELL, HEIGHT + stages.CELL)), balls)

    def example(self, rng: Rng | None = None) -> tuple[Array, Array]:
        """Return an input and its targets: the top left part as it is, or with `rng` a shifted and tinted one."""
        left, top = rng.integers(stages.CELL + 1, size=2) if rng else (0, 0)
        pixels, balls = self.pixels[top : top + HEIGHT, left : left + WIDTH], self.balls - (left, top, 0, 0)
        if rng:
            pixels = cv2.transform(pixels, color_matrix(rng, 0.6) * rng.uniform(0.75, 1.25))
            if rng.random() < 0.5:
                pixels, balls[:, 0] = cv2.flip(pixels, 1), WIDTH - balls[:, 0]
        return stages.brighten(pixels), _targets(balls)


def _targets(balls: Array) -> Array:
    """Return (rows, columns, 8): weights as ball and as background, three targets, and their three weights."""
    targets = np.zeros((*_X.shape, 8), np.float32)
    targets[..., 1] = 1
    for x, y, radius, kind in balls.tolist():
        dx, dy = x - _X, y - _Y
        distance = np.hypot(dx, dy)
        near = distance < max(1.25 * stages.CELL, radius * (1 if kind == _DOUBTFUL else 0.7))
        targets[near, 1] = 0
        outside = max(-x, -y, x - WIDTH, y - HEIGHT)
        if kind == _DOUBTFUL or outside > 0.2 * radius:
            continue
        core = distance <= max(0.72 * stages.CELL, 0.3 * radius, distance.min())
        reach, count = stages.REACH + radius / 2, core.sum()
        targets[core, 0] = count**-0.75
        targets[near, 2], targets[near, 3] = dx[near] / reach, dy[near] / reach
        targets[near, 4] = np.log(radius / stages.RADIUS_UNIT)
        weight = core[near] / count + 0.5 / max(near.sum(), 1)
        targets[near, 5:] = weight[:, None] * (1, 1, kind == _TIGHT)
    return targets


def spotter_loss(cells: Tensor, targets: Tensor) -> Tensor:
    """Focal loss on the heat map plus L1 on place and size, for each picture."""
    logit = cells[..., 0]
    chance = torch.sigmoid(logit)
    missed = targets[..., 0] * (1 - chance) * functional.softplus(-logit)
    invented = targets[..., 1] * chance**2 * functional.softplus(logit)
    misplaced = targets[..., 5:] * functional.smooth_l1_loss(
        cells[..., 1:], targets[..., 2:5], reduction="none", beta=0.1
    )
    return (missed + invented + 0.5 * misplaced.sum(3)).sum((1, 2))
