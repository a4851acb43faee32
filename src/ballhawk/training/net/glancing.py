"""Teaching the spotter the glances that it asks for: see `net.glances`."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from ballhawk.core import BALL, Array, Ball
from ballhawk.net import cells, glances
from ballhawk.net.glances import SIDE
from ballhawk.synthetic import Scene
from ballhawk.synthetic.chance import Rng
from ballhawk.training.net.spotter import HEIGHT, SCENE_SIZE, WIDTH, Example, examples_of

_ACROSS, _DOWN = WIDTH // SIDE, HEIGHT // SIDE
_FAR_RADIUS = 8


def glance_examples(rng: Rng, seen: Sequence[tuple[Scene, Array]]) -> list[Example]:
    """Return a picture tiled with glances at some scenes, or none if no scene's balls are labelled.

    Each scene comes with the spotter's ball head for its top left part.
    """
    seen = [(scene, head) for scene, head in seen if BALL in scene.covers]
    if not seen:
        return []
    each = math.ceil(_ACROSS * _DOWN / len(seen))
    asked = [(scene, corner) for scene, head in seen for corner in _corners(rng, scene, head, each)]
    sheet = np.zeros((SCENE_SIZE[1] // 2, SCENE_SIZE[0] // 2, 3), np.uint8)
    clear: list[Ball] = []
    doubtful: list[Ball] = []
    loose: list[Ball] = []
    for (row, column), index in zip(np.ndindex(_DOWN, _ACROSS), rng.permutation(len(asked)), strict=False):
        scene, (left, top) = asked[index]
        sheet[SIDE * row :, SIDE * column :][:SIDE, :SIDE] = glances.strip(scene.image, [(left, top)], SIDE)
        for ball in (*scene.balls, *scene.doubtful):
            x, y = ball.x - left, ball.y - top
            inset = min(x, y, SIDE - x, SIDE - y)
            if inset > -0.6 * ball.radius and ball.radius < SIDE * 0.75:
                label = Ball(2 * (SIDE * column + x), 2 * (SIDE * row + y), 2 * ball.radius, 1)
                small = cells.encode_size(2 * ball.radius) <= glances.LARGEST
                (clear if small and inset > 0.4 * ball.radius and ball in scene.balls else doubtful).append(label)
                loose += [label] * (ball in scene.loose)
    image = cv2.resize(sheet, SCENE_SIZE, interpolation=cv2.INTER_NEAREST)
    return examples_of(rng, Scene(image, clear, (*doubtful,), (*loose,)), 1)


def _corners(rng: Rng, scene: Scene, head: Array, count: int) -> list[tuple[int, int]]:
    """Return `count` places: around each far ball, which would be rare otherwise, and then the spotter's own."""
    size = 2 * WIDTH, 2 * HEIGHT
    far = [ball[:2] for ball in scene.balls if ball.radius < _FAR_RADIUS and ball.x < size[0] and ball.y < size[1]]
    centres = [centre + rng.normal(0, 3.5, 2) for centre in far[: count // 3]]
    corners = [glances.corner_at(x, y, size, SIDE) for x, y in centres]
    return corners + glances.corners_of(head, size, SIDE, count - len(corners))
