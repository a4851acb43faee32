"""Random scenes: balls and distractors on a real or a rendered pitch."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from ballhawk.core import Array, Ball
from ballhawk.labels import Box
from ballhawk.synthetic import figures, optics
from ballhawk.synthetic.balls import PATTERNS, render_ball
from ballhawk.synthetic.chance import Rng, log_uniform, pick, rotation
from ballhawk.synthetic.field import Markings, heading
from ballhawk.synthetic.photos import Photo
from ballhawk.synthetic.sprites import Light
from ballhawk.synthetic.stage import Stage, photo_stage, rendered_stage

_SMALLEST, _LEAST_VISIBLE, _LEAST_CONTRAST = 3.5, 0.4, 0.13
_FIGURES = (figures.robot, figures.person, figures.litter)
_JUNCTIONS = ([0, 2], [0, 2], [0, 1], [0, 1, 2], [0, 1, 2, 3])


@dataclass(frozen=True)
class Scene:
    """A BGR frame and its labels."""

    image: Array
    balls: list[Ball]
    doubtful: tuple[Ball, ...] = ()
    """Balls too small, hidden, faint or smeared to ask for. Finding one is neither right nor wrong."""
    loose: tuple[Ball, ...] = ()
    """Those of `balls` whose radius is only rough."""

    @property
    def boxes(self) -> list[Box]:
        return [Box(x - radius, y - radius, 2 * radius, 2 * radius) for x, y, radius, _ in self.balls]


class Renderer:
    """Makes scenes, each decided by the generator that it is given.

    Args:
        photos: real frames for backgrounds, halls, clutter and balls. With none, everything is rendered.
        cast: how many different robots, people and pieces of litter there are, of each. They are drawn once and kept.
        real_share: the share of scenes whose background is a photo.
    """

    def __init__(self, photos: Sequence[Photo] = (), *, cast: int = 1500, real_share: float = 0.55) -> None:
        self._photos, self._cast, self._real_share = photos, cast, real_share
        self._with_balls = [photo for photo in photos if photo.whole_balls]
        self._figures: dict[tuple[int, int], Array] = {}

    def scene(self, rng: Rng, size: tuple[int, int] = (640, 480), *, balls: int | None = None) -> Scene:
        """Return a scene of `size` (width, height) with `balls` added to any in its photo; by default, a few."""
        photo = pick(rng, self._photos) if self._photos else None
        real = photo is not None and rng.random() < self._real_share
        stage = photo_stage(rng, size, photo) if photo and real else rendered_stage(rng, size, photo)
        loose = tuple(stage.balls) if photo and photo.loose else ()
        places = self._places(rng, stage, int(rng.integers(1, 8)) if balls is None else balls)
        if not real or (not stage.balls and rng.random() < 0.6):
            _mark(rng, stage, places)
        self._populate(rng, stage, places)
        image, smear = optics.blur(rng, optics.illuminate(rng, stage.canvas))
        return _label(optics.expose(rng, image), stage, smear, loose)

    def plain_scene(self, rng: Rng, size: tuple[int, int]) -> Scene:
        """Return a zoomed part of a photo, with nothing added."""
        photo = pick(rng, self._photos)
        stage = photo_stage(rng, size, photo)
        return _label(stage.canvas, stage, 0, tuple(stage.balls) if photo.loose else ())

    def fair_scene(self, rng: Rng, size: tuple[int, int] = (640, 480), *, balls: int = 1) -> Scene:
        """Return a scene in which every ball is fairly in sight, so that it can be scored."""
        while True:
            scene = self.scene(rng, size, balls=balls)
            if not scene.doubtful and all(0 < ball.x < size[0] and 0 < ball.y < size[1] for ball in scene.balls):
                return scene

    def _places(self, rng: Rng, stage: Stage, count: int) -> list[Ball]:
        """Choose where balls lie, clear of each other."""
        places: list[Ball] = []
        for _ in range(count):
            x, bottom, radius = _spot(rng, stage)
            if rng.random() < 0.035:
                radius = log_uniform(rng, 60, 0.6 * stage.view.size[1])
                bottom = stage.view.size[1] * rng.uniform(0.1, 0.9) + radius
            ball = Ball(x, max(bottom - 0.8 * radius, radius * rng.uniform(-0.1, 1.5)), radius, 1)
            if all(math.dist(ball[:2], other[:2]) > radius + other.radius + 5 for other in stage.balls + places):
                places.append(ball)
        return places

    def _populate(self, rng: Rng, stage: Stage, places: list[Ball]) -> None:
        """Draw the balls, things beside and in front of them, and things on their own."""
        width, height = stage.view.size
        jobs: list[tuple[float, Callable[[], None]]] = []
        for ball in places:
            bottom = ball.y + ball.radius
            jobs.append((bottom, partial(self._ball, rng, stage, ball)))
            if rng.random() < 0.28 and ball.radius < 70:
                x, foot = ball.x + ball.radius * rng.normal(0, 1.8), bottom + ball.radius * rng.normal(-0.3, 0.7)
                jobs.append((foot, partial(self._thing, rng, stage, x, foot, ball.radius)))
            elif rng.random() < 0.08 and ball.radius < 70:  # a foot on the ball
                x, foot = ball[:2] + ball.radius * rng.normal((0, -0.25), (0.4, 0.25))
                jobs.append((bottom + 1, partial(self._thing, rng, stage, x, foot, ball.radius, pick(rng, [0, 1, 1]))))
        for _ in range(rng.integers(7)):
            x, foot, radius = _spot(rng, stage)
            jobs.append((foot, partial(self._thing, rng, stage, x, foot, min(radius, 60))))
        for _, job in sorted(jobs, key=lambda job: job[0]):
            job()
        if rng.random() < 0.4:  # the robot's own shoulder, hand or foot
            sprite, side = self._figure(rng, pick(rng, [0, 2, 2])), log_uniform(rng, 45, 320)
            below = width * rng.random(), float(height)
            edge = pick(rng, [below, (float(width * rng.integers(2)), height * rng.uniform(0.4, 1))])
            size = side * sprite.shape[1] / sprite.shape[0], side
            stage.add(sprite, edge, size, _tint(rng), angle=rng.uniform(0, math.tau))

    def _ball(self, rng: Rng, stage: Stage, ball: Ball) -> None:
        x, y, radius, _ = ball
        if self._with_balls and rng.random() < 0.14:
            sprite = pick(rng, self._with_balls).cut_ball(rng)
        else:
            pattern = list(PATTERNS)[rng.choice(len(PATTERNS), p=list(PATTERNS.values()))]
            sprite = render_ball(rng, radius, pattern, rotation(rng), Light.random(rng))
        tint, backlit = _tint(rng), rng.random() < 0.05
        if backlit:  # lit only by the carpet
            around = np.array(cv2.mean(stage.canvas[::16, ::16], stage.ground[::16, ::16])[:3]) + 30
            tint = log_uniform(rng, 0.12, 0.7) * (around / around.max()) ** rng.uniform(0.3, 1)
        if rng.random() < (0.7 if backlit else 0.08):
            reach = radius * rng.normal(0, 1.2)
            size = 2 * radius + 1.5 * abs(reach), radius * rng.uniform(0.6, 1.9)
            stage.shadow((x + reach, y + radius * rng.uniform(0.5, 1.4)), size, rng.uniform(0.4, 0.8), hard=True)
        size = radius * rng.uniform(1.8, 3), radius * rng.uniform(0.7, 1.8)
        stage.shadow(
            (x + radius * rng.normal(0, 0.2), y + radius * rng.uniform(0.6, 0.95)), size, rng.uniform(0.1, 0.8)
        )
        stretch = math.exp(rng.normal(0, 0.05))
        dx, dy = (rng.random() < 0.12) * min(radius, 25) * rng.uniform(0.2, 1.5) * heading(rng.normal(0, 0.6))
        size = 2 * radius * stretch, 2 * radius / stretch
        stage.add(sprite, (x, y), size, tint, angle=rng.normal(0, 0.3), movement=(dx, dy), ball=True)

    def _thing(self, rng: Rng, stage: Stage, x: float, foot: float, radius: float, kind: int | None = None) -> None:
        """Stand a distractor, its lowest point at (x, foot), where a ball would have this radius."""
        kind = pick(rng, [0, 0, 0, 1, 1, 2, 2, 3, 3, 3]) if kind is None else kind
        photo = pick(rng, self._photos) if self._photos else None
        if kind == 3 and photo and len(photo.clutter):
            sprite = photo.cut_clutter(rng)
            longer = max(sprite.shape) * np.clip(radius / 15 * log_uniform(rng, 0.5, 1.5), 0.3, 1.6)
        else:
            kind = min(kind, 2)
            sprite = self._figure(rng, kind)
            longer = radius * log_uniform(rng, *((6, 18), (10, 22), (2, 6))[kind])
        width, height = (side * longer / max(sprite.shape) for side in sprite.shape[1::-1])
        stage.shadow((x, foot - 0.3 * radius), (1.3 * width, 1.8 * radius), rng.uniform(0, 0.6))
        x -= width * (float(np.argmax(sprite[-3, :, 3])) / sprite.shape[1] - 0.5) * (kind < 2)
        angle = rng.normal(stage.view.roll, 0.7 if rng.random() < 0.15 else 0.07)  # a wide lens leans things over
        stage.add(sprite, (x, foot - height / 2), (width, height), _tint(rng), angle=angle)

    def _figure(self, rng: Rng, kind: int) -> Array:
        key = kind, int(rng.integers(self._cast))
        if key not in self._figures:
            self._figures[key] = _FIGURES[kind](np.random.default_rng(key))
        return self._figures[key]


def _label(image: Array, stage: Stage, smear: float, loose: tuple[Ball, ...]) -> Scene:
    clear: list[Ball] = []
    doubtful: list[Ball] = []
    for ball, visible in zip(stage.balls, stage.visible(), strict=True):
        fair = ball.radius >= max(_SMALLEST, smear / 2.6) and visible >= _LEAST_VISIBLE
        (clear if fair and _contrast(image, ball) >= _LEAST_CONTRAST else doubtful).append(ball)
    return Scene(image, clear, tuple(doubtful), loose)


def _contrast(image: Array, ball: Ball) -> float:
    """Return how much the pixels in and just around a ball differ, as a share of their level."""
    side = math.ceil(2.6 * ball.radius)
    around = cv2.resize(cv2.getRectSubPix(image, (side, side), ball[:2]), (8, 8), interpolation=cv2.INTER_AREA)
    level, spread = cv2.meanStdDev(around)
    return float((spread / (level / 2 + 40)).max())


def _tint(rng: Rng) -> Array:
    """Return how much lighter, darker or more coloured than the scene's white a thing is."""
    level = rng.uniform(0.25, 0.85) if rng.random() < 0.12 else rng.uniform(0.85, 1.45)
    return level * np.exp(rng.normal(0, 0.04, 3))


def _spot(rng: Rng, stage: Stage) -> tuple[float, float, float]:
    """Return (x, y, radius): a place, nearly always on the pitch and often far away, and a ball's size there."""
    width, height = stage.view.size
    anywhere = rng.random() < 0.05
    top = max(stage.view.horizon, 0)
    for _ in range(8):
        x, y = width * rng.uniform(-0.01, 1.01), top + (1.06 * height - top) * rng.random() ** 1.7
        if anywhere or stage.ground[min(int(y), height - 1), min(max(int(x), 0), width - 1)] > 128:
            break
    else:
        anywhere = True
    if anywhere:
        return x, height * rng.random(), log_uniform(rng, 10, 50)
    edge = int(np.argmax(stage.ground[:, min(max(int(x), 0), width - 1)] > 128))
    if edge > 12 and rng.random() < 0.17:  # against the wall or whatever stands at the edge of the pitch
        radius = log_uniform(rng, 6, 24)
        return x, edge + radius * rng.uniform(-0.1, 0.9), radius
    scale = stage.view.project(*stage.view.ground(x, y))[2]
    return x, y, max(scale * stage.view.height * log_uniform(rng, 0.045, 0.16), rng.uniform(4.5, 7))


def _mark(rng: Rng, stage: Stage, places: list[Ball]) -> None:
    """Paint lines, crossings, circles and penalty marks, with a line under or behind many of the balls."""
    view = stage.view
    markings, angle = Markings(view, view.height * rng.uniform(0.05, 0.13)), rng.uniform(0, math.tau)
    anchors = [np.array(_spot(rng, stage)[:2]) for _ in range(rng.integers(4))]
    anchors += [ball[:2] + ball.radius * rng.normal((0, 0.2), 0.6) for ball in places if rng.random() < 0.3]
    for anchor in anchors:
        point = view.ground(*anchor)
        if rng.random() < 0.15:
            radius = view.height * rng.uniform(1, 1.8)
            markings.circle(point + radius * heading(rng.uniform(0, math.tau)), radius)
        else:
            markings.junction(point, angle + rng.integers(4) * math.pi / 2, pick(rng, _JUNCTIONS), rng.uniform(1, 6))
    for _ in range(rng.integers(3)):
        point = view.ground(*_spot(rng, stage)[:2])
        if rng.random() < 0.35:
            markings.spot(point, markings.width * rng.uniform(0.7, 1.4))
        else:
            markings.junction(point, rng.uniform(0, 2), [0, 1, 2, 3], markings.width * rng.uniform(0.4, 1.3))
    wear = rng.uniform(0.1, 0.7) * (rng.random() < 0.4)
    markings.paint(rng, stage.canvas, stage.white * rng.uniform(0.7, 1.15), stage.ground, wear)


random_scene = Renderer().fair_scene
"""Return a wholly rendered scene that can be scored."""
