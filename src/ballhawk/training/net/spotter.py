"""What the spotter learns from, and its loss."""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ballhawk.core import BALL, KINDS, Array
from ballhawk.net import cells, objects, sampling
from ballhawk.net.architecture import CELL, SHAPE
from ballhawk.synthetic import Scene
from ballhawk.synthetic.chance import Rng
from ballhawk.synthetic.optics import color_matrix
from ballhawk.synthetic.stage import UNKNOWN, as_mask
from ballhawk.training.net.learning import divergence
from ballhawk.training.net.networks import at_cells

WIDTH, HEIGHT = 256, 192
"""The size of a training picture. A scene is a cell larger, so that each use can shift it, and twice as fine."""
SCENE_SIZE = 2 * (WIDTH + CELL), 2 * (HEIGHT + CELL)

_COLUMNS, _ROWS = WIDTH // CELL, HEIGHT // CELL
_CHANNEL = {kind: index for index, kind in enumerate(KINDS)}
_KIND_WEIGHTS = dict.fromkeys(KINDS, 1.3) | {
    BALL: 4.0,
    "robot": 1.9,
    "person": 0.35,
    "goalpost": 0.8,
    "x_crossing": 0.8,
}
_SHAPE_WEIGHT, _ARM_WEIGHT = 0.3, 0.3
_MAPS = {"field": (np.s_[:1], 6, 1), "lines": (np.s_[1:], 14, 2)}
"""Each map's channels among the targets, its weight, and how many false pixels a missed one counts as."""
_LINE_PIXELS = 4
"""Along the side of a cell."""
_PLACES = 256
"""How many shapes a picture teaches. Of more, the weightiest are kept; fewer are filled up with weightless ones."""


class Example(NamedTuple):
    """A picture, and what the spotter should say of it."""

    pixels: Array
    heat: Array
    """(2, rows, columns, kinds): how much each cell counts as showing each kind, and as not showing it."""
    maps: Array
    """uint8 (2, rows, columns, 17): each cell's field value and 16 line values, and how far each is known."""
    places: Array
    """(_PLACES, 2): the flat cell and the kind of each shape."""
    shapes: Array
    """(_PLACES, 2, SHAPE): its numbers, and their weights."""


class _Part(NamedTuple):
    """Which part of a scene a picture shows, in pixels of the picture."""

    left: int = 0
    top: int = 0
    mirrored: bool = False

    def point(self, x: float, y: float) -> tuple[float, float]:
        x = x / 2 - self.left
        return WIDTH - x if self.mirrored else x, y / 2 - self.top

    def cut(self, picture: Array, zoom: int = 1) -> Array:
        part = picture[zoom * self.top :, zoom * self.left :][: zoom * HEIGHT, : zoom * WIDTH]
        return cv2.flip(part, 1) if self.mirrored else part


def examples_of(rng: Rng, scene: Scene, count: int) -> list[Example]:
    """Return a scene's top left part as it is, and then shifted, tinted and mirrored parts."""
    picture = sampling.shrink(scene.image, (WIDTH + CELL, HEIGHT + CELL))
    examples = []
    for index in range(count):
        part = _Part(*rng.integers(CELL + 1, size=2).tolist(), mirrored=index % 2 == 1) if index else _Part()  # type: ignore[misc]
        pixels = part.cut(picture)
        if index:
            pixels = cv2.transform(pixels, color_matrix(rng, 0.6) * rng.uniform(0.75, 1.25))
        heat, places, shapes = _targets(scene, part)
        examples.append(
            Example(np.ascontiguousarray(sampling.brighten(pixels)), heat, _maps(scene, part), places, shapes)
        )
    return examples


def _targets(scene: Scene, part: _Part) -> tuple[Array, Array, Array]:
    heat = np.zeros((2, _ROWS, _COLUMNS, len(KINDS)), np.float16)
    heat[1] = [kind in scene.covers for kind in KINDS]
    rows: dict[tuple[int, int], list[float]] = {}
    """The shape that each cell gives for each kind. Where two things claim one, the greater weight keeps it."""

    def ignore(kind: str, x: float, y: float, width: float, height: float) -> None:
        x, y = part.point(x, y)
        across, down = (max(side / 4 + CELL / 4, 1.1 * CELL) for side in (width, height))
        left, right, top, bottom = (max(round(v / CELL), 0) for v in (x - across, x + across, y - down, y + down))
        heat[1, top:bottom, left:right, _CHANNEL[kind]] = 0

    def teach(
        kind: str, centre: tuple[float, float], size: tuple[float, float], sized: float, arms: Sequence[float]
    ) -> None:
        claims, channel = cells.claims(centre, size, (_COLUMNS, _ROWS)), _CHANNEL[kind]
        cores = max(sum(claim.core for claim in claims), 1)
        numbers = [*map(cells.encode_size, size), *(objects.encode_arms(arms) if arms else [0] * 4)]
        shares = [1, 1, sized, sized * (kind != BALL), *[_ARM_WEIGHT * bool(arms)] * 4]
        for row, column, dx, dy, core in claims:
            heat[1, row, column, channel] = 0
            if core:
                heat[0, row, column, channel] = cores**-0.75
            weight, key = core / cores + 0.5 / len(claims), (row * _COLUMNS + column, channel)
            if key not in rows or weight > rows[key][SHAPE]:
                rows[key] = [dx, dy, *numbers, *(weight * share for share in shares)]

    for x, y, radius, _ in scene.doubtful:
        ignore(BALL, x, y, 2 * radius, 2 * radius)
    for ball in scene.balls:
        x, y = part.point(ball.x, ball.y)
        if max(-x, -y, x - WIDTH, y - HEIGHT) > max(0.36 * ball.radius - 3, 0.1 * ball.radius):
            ignore(BALL, ball.x, ball.y, 2 * ball.radius, 2 * ball.radius)
        else:
            teach(BALL, (x, y), (ball.radius, ball.radius), ball not in scene.loose, ())
    for thing in (*scene.unsure, *scene.objects):
        left, top, width, height = thing.box
        corners = np.clip([part.point(left, top), part.point(left + width, top + height)], 0, (WIDTH, HEIGHT))
        (x, y), sure, boxed = part.point(thing.x, thing.y), thing not in scene.unsure, KINDS[thing.kind].form == "box"
        across, down = np.abs(corners[1] - corners[0]).tolist()
        if sure and boxed and min(across, down) > 3 and 4 * across * down > 0.4 * width * height:
            teach(thing.kind, tuple(corners.mean(0).tolist()), (across, down), 1, ())
        elif sure and not boxed and 0 <= x < WIDTH and 0 <= y < HEIGHT:
            arms = [math.pi - arm for arm in thing.arms] if part.mirrored else thing.arms
            teach(thing.kind, (x, y), (objects.POINT_SIZE, objects.POINT_SIZE), 0, arms)
        else:
            ignore(thing.kind, left + width / 2, top + height / 2, width, height)
    places, shapes = np.zeros((_PLACES, 2), np.int64), np.zeros((_PLACES, 2, SHAPE), np.float32)
    places[:, 0] = range(_PLACES)
    if kept := sorted(rows, key=lambda key: -rows[key][SHAPE])[:_PLACES]:
        places[: len(kept)], shapes[: len(kept)] = kept, np.reshape([rows[key] for key in kept], (-1, 2, SHAPE))
    return heat, places, shapes


def _maps(scene: Scene, part: _Part) -> Array:
    maps = np.zeros((2, _ROWS, _COLUMNS, 1 + _LINE_PIXELS**2), np.uint8)
    for label, side, channels in ((scene.field, 1, np.s_[:1]), (scene.lines, _LINE_PIXELS, np.s_[1:])):
        if label is not None:
            label = part.cut(label, zoom=2)
            for index, fine in enumerate((label, as_mask(label != UNKNOWN))):
                while len(fine) > side * _ROWS:  # halving is much quicker than any other ratio
                    fine = cv2.resize(fine, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
                maps[index, ..., channels] = (
                    fine.reshape(_ROWS, side, _COLUMNS, side).swapaxes(1, 2).reshape(_ROWS, _COLUMNS, -1)
                )
    return maps


def logits_of(outputs: Mapping[str, Tensor]) -> Tensor:
    """Return the (batch, rows, columns, kinds) logits of the ball, and of the other kinds if they are there."""
    ball = outputs["balls"][..., :1]
    return torch.cat([ball, outputs["kinds"]], 3) if "kinds" in outputs else ball


@cache
def _importance(device: torch.device) -> Tensor:
    return torch.tensor([*_KIND_WEIGHTS.values()], device=device)


def spotter_loss(outputs: Mapping[str, Tensor], targets: Mapping[str, Tensor]) -> Tensor:
    """Return each picture's loss: focal on the logits, L1 on the shapes, and cross-entropy on the maps.

    `outputs` are those of the heads that the spotter has, with `shapes` at the cells of `targets["places"]`.
    """
    balls, logits = outputs["balls"], logits_of(outputs)
    kinds, importance = logits.shape[3], _importance(logits.device)
    shown, absent = (targets["heat"][..., :kinds].float() * importance[:kinds]).unbind(1)
    chance, surprise = torch.sigmoid(logits), functional.softplus(logits)
    loss = (shown * (1 - chance) * (surprise - logits) + absent * chance**2 * surprise).sum((1, 2, 3))

    cell, kind = targets["places"].unbind(2)
    numbers = functional.pad(at_cells(balls, cell)[..., 1:], (0, SHAPE - 3))[:, :, None]
    if "shapes" in outputs:
        numbers = torch.cat([numbers, outputs["shapes"].unflatten(2, (-1, SHAPE))], 2)
    numbers = numbers.take_along_dim(kind.clamp(max=kinds - 1)[..., None, None], 2)[:, :, 0]
    wanted, weights = targets["shapes"].unbind(2)
    misplaced = (weights * functional.smooth_l1_loss(numbers, wanted, reduction="none", beta=0.1)).sum(2)
    loss = loss + _SHAPE_WEIGHT * (importance[kind] * (kind < kinds) * misplaced).sum(1)

    for name, (channels, weight, eagerness) in _MAPS.items():
        if name in outputs:
            value, known = targets["maps"][..., channels].unbind(1)
            share, logit = value / 255, outputs[name]
            surprise = functional.softplus(logit)
            wrong = (1 - share) * surprise + eagerness * share * (surprise - logit)
            loss = loss + weight * (wrong * (known == 255)).mean((1, 2, 3))
    return loss


def spotter_imitation(outputs: Mapping[str, Tensor], taught: Mapping[str, Tensor]) -> Tensor:
    """Return how far each picture's logits and maps are from a teacher's, whether or not the picture has labels."""
    logits, wanted = logits_of(outputs), logits_of(taught)
    weights = _importance(logits.device) * torch.sigmoid(torch.maximum(logits.detach(), wanted))
    loss = (weights * divergence(logits, wanted)).sum((1, 2, 3))
    for name, (_, weight, _) in _MAPS.items():
        loss = loss + weight * divergence(outputs[name], taught[name]).mean((1, 2, 3))
    return loss
