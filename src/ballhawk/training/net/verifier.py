"""What the verifier learns from, and its loss."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np
from torch import Tensor
from torch.nn import functional

from ballhawk.core import BALL, Array, Ball
from ballhawk.net import balls, sampling
from ballhawk.net.architecture import CELL
from ballhawk.net.design import Settings
from ballhawk.synthetic import Scene
from ballhawk.synthetic.chance import Rng, log_uniform
from ballhawk.synthetic.optics import color_matrix
from ballhawk.training.net.learning import Batch, batch_of, divergence

_MINED, _COPIES = 12, 2
PRIORITIES = 0.08, 0.6
"""The least and the most that a crop's loss counts for in a `Replay`."""


class Crop(NamedTuple):
    """A window of a scene, and what the verifier should say of it."""

    pixels: Array
    target: Array
    """Whether it is a ball, three targets, and their three weights."""

    def example(self, rng: Rng) -> "Crop":
        """Return a tinted input, perhaps mirrored or on its side, and its target."""
        pixels, target = cv2.transform(self.pixels, color_matrix(rng, 0.6) * rng.uniform(0.8, 1.1)), self.target
        if not target[0] and rng.random() < 0.12:  # machines are symmetrical
            half = len(pixels) // 2
            pixels[:, :half] = pixels[:, : -half - 1 : -1]
        if rng.random() < 0.1:
            pixels, target = cv2.transpose(pixels), target[[0, 2, 1, 3, 5, 4, 6]]
        if rng.random() < 0.5:
            pixels, target = cv2.flip(pixels, 1), target * np.array([1, -1, 1, 1, 1, 1, 1], np.float32)
        return Crop(sampling.stretch(pixels), target)


def crop_batch(rng: Rng, crops: Iterable[Crop]) -> Batch:
    """Return a few differing examples of each crop."""
    return batch_of([crop.example(rng) for crop in crops for _ in range(_COPIES)])


def mine(rng: Rng, scene: Scene, cells: Array, settings: Settings) -> list[Crop]:
    """Return crops of the spotter's own candidates in a scene, and of guesses such as a tracker makes."""
    height, width = (2 * CELL * side for side in cells.shape[:2])
    candidates = balls.best_distinct(balls.peaks_of(cells, (2, 2), balls.WEAKEST, _MINED), _MINED)
    for x, y, radius, _ in scene.balls:
        dx, dy, growth = rng.normal(0, (0.3, 0.3, 0.18))
        candidates.append(Ball(x + dx * radius, y + dy * radius, radius * math.exp(growth), 0))
    candidates.append(Ball(width * rng.random(), height * rng.random(), log_uniform(rng, 5, 120), 0))
    for thing in scene.objects:  # a robot's head is round and white, and so are its feet
        if thing.kind == "robot" and rng.random() < 0.45:
            left, top, across, down = thing.box
            radius = max(down * rng.uniform(0.07, 0.13), 3)
            y, spread = (top + radius, 0.1) if rng.random() < 0.45 else (top + down - radius, 0.2)
            candidates.append(Ball(left + across * rng.normal(0.5, spread), y, radius, 0))
    crops = []
    for candidate in candidates:
        window = sampling.window_around(
            candidate, settings.crop_factor, log_uniform(rng, 1.4, 3) * settings.crop_margin
        )
        target = _target(scene, candidate, window, (width, height))
        if target is not None:
            crops.append(
                Crop(sampling.crop(scene.image[:height, :width], window, settings.crop), np.array(target, np.float32))
            )
    return crops


def _target(scene: Scene, candidate: Ball, window: sampling.Window, size: tuple[int, int]) -> tuple[float, ...] | None:
    """Return the target of a candidate, or None if it is neither clearly a ball nor clearly not."""
    target: tuple[float, ...] | None = (0,) * 7 if BALL in scene.covers else None
    for ball in (*scene.balls, *scene.doubtful):
        distance, misfit = math.dist(ball[:2], candidate[:2]), abs(math.log(candidate.radius / ball.radius))
        fair = ball not in scene.doubtful and max(ball.x - size[0], ball.y - size[1]) < 0.75 * ball.radius
        if fair and distance < 0.9 * ball.radius + 2 and misfit < 0.65:
            return 1, *balls.encode_in_window(ball, window), 1, 1, ball not in scene.loose
        if distance < 1.3 * ball.radius + 4 and (misfit < 1 or ball.radius < 10 or not fair):
            target = None
    return target


def verifier_loss(outputs: Tensor, targets: Tensor) -> Tensor:
    """Cross-entropy plus L1 on place and size, for each crop."""
    outputs = outputs.flatten(1)
    wrong = functional.binary_cross_entropy_with_logits(outputs[:, 0], targets[:, 0], reduction="none")
    misplaced = targets[:, 4:] * functional.smooth_l1_loss(outputs[:, 1:], targets[:, 1:4], reduction="none", beta=0.05)
    return wrong + 0.7 * misplaced.sum(1)


def verifier_imitation(outputs: Tensor, taught: Tensor) -> Tensor:
    """Return how far each crop's chance of being a ball is from a teacher's."""
    return divergence(outputs[..., 0], taught[..., 0]).flatten()
