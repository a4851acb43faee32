"""A background on which things stand, and a record of how much of each ball stays in sight."""

import math
from dataclasses import dataclass, field

import cv2
import numpy as np

from ballhawk.core import Array, Ball
from ballhawk.synthetic.chance import Rng, any_color, dark_color, log_uniform, pick, white_color
from ballhawk.synthetic.field import View, carpet, carpet_color, goal, hall, heading, panel
from ballhawk.synthetic.photos import Photo
from ballhawk.synthetic.sprites import HARD_SHADOW, SOFT_SHADOW, paste

_BLACK = np.zeros(3)


@dataclass
class Stage:
    """A scene being built, far things first."""

    canvas: Array
    ground: Array
    """A uint8 mask of the pitch."""
    view: View
    white: Array
    """The BGR colour, 0 to 1, of white things."""
    balls: list[Ball] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._owner = np.zeros(self.ground.shape, np.uint8)
        for number, ball in enumerate(self.balls, 1):
            cv2.circle(self._owner, (int(ball.x), int(ball.y)), math.ceil(ball.radius), number, cv2.FILLED)

    def shadow(self, centre: tuple[float, float], size: tuple[float, float], depth: float, hard: bool = False) -> None:
        paste(self.canvas, cv2.convertScaleAbs(HARD_SHADOW if hard else SOFT_SHADOW, alpha=depth), centre, size, _BLACK)

    def add(
        self,
        sprite: Array,
        centre: tuple[float, float],
        size: tuple[float, float],
        tint: Array,
        *,
        angle: float = 0,
        movement: tuple[float, float] = (0, 0),
        ball: bool = False,
    ) -> None:
        """Paste a sprite in front of everything so far."""
        touched = paste(self.canvas, sprite, centre, size, tint * self.white, angle=angle, movement=movement)
        if ball:
            self.balls.append(Ball(*centre, sum(size) / 4, 1))
        if touched:
            region, alpha = touched
            self._owner[region][alpha > 110] = len(self.balls) if ball else 0

    def visible(self) -> list[float]:
        """Return the share of each ball that is in the frame and not hidden."""
        counts = cv2.calcHist([self._owner], [0], None, [256], [0, 256]).ravel()
        return [float(counts[number]) / (math.pi * ball.radius**2) for number, ball in enumerate(self.balls, 1)]


def _view(rng: Rng, size: tuple[int, int], horizon: float, roll: float) -> View:
    return View(size, size[0] * rng.uniform(0.6, 1.3), log_uniform(rng, 0.4, 0.9), horizon, roll)


def photo_stage(rng: Rng, size: tuple[int, int], photo: Photo) -> Stage:
    """Return a part of a real frame, with a camera guessed from where its pitch ends."""
    canvas, ground, balls = photo.crop(rng, size)
    edge = 8 * int(np.argmax(ground[::8, ::8].mean(1) > 100))
    horizon = edge - (rng.uniform(15, 70) if edge else log_uniform(rng, 40, 700))
    return Stage(canvas, ground, _view(rng, size, horizon, 0), photo.white, balls)


def rendered_stage(rng: Rng, size: tuple[int, int], photo: Photo | None) -> Stage:
    """Return a rendered pitch. The hall behind it comes from `photo` where that shows one."""
    width, height = size
    horizon = height * rng.uniform(-0.1, 0.4) if rng.random() < 0.75 else -height * log_uniform(rng, 0.1, 2.5)
    view = _view(rng, size, horizon, rng.normal(0, 0.08))
    white = white_color(rng) * rng.uniform(0.75, 1)
    canvas, ground = carpet(rng, size, carpet_color(rng)), np.zeros((height, width), np.uint8)
    corner = np.array([rng.normal(0, 2), view.height * log_uniform(rng, 4, 22)])
    left, right = (corner + side * 40 * heading(-side * rng.uniform(0, 0.6)) for side in (-1, 1))
    view.fill(ground, np.array([left, corner, right, (right[0], -40), (left[0], -40)]))
    rows = int(np.flatnonzero(ground.min(1) == 0).max(initial=-1)) + 1
    if rows:
        backdrop = photo.backdrop(rng, (width, rows)) if photo else None
        backdrop = hall(rng, (width, rows)) if backdrop is None else backdrop
        cv2.copyTo(backdrop, ~ground[:rows], canvas[:rows])
        if rng.random() < 0.45:
            paint, top = pick(rng, [white_color] * 3 + [dark_color, any_color])(rng) * white, rng.uniform(0.15, 0.9)
            for end in (left, right):
                reach = corner + (end - corner) * rng.uniform(0.02, 0.1)
                panel(canvas, view, corner, reach, (0, top), paint * rng.uniform(0.6, 1))
                if rng.random() < 0.35:
                    panel(canvas, view, corner, reach, (0, top * rng.uniform(0.05, 0.3)), dark_color(rng))
        if rng.random() < 0.4:
            post = view.ground(width * rng.random(), rows + log_uniform(rng, 2, height / 3))
            goal(
                rng, canvas, view, (post, post + pick(rng, [-3, 3]) * view.height * heading(rng.normal(0, 0.3))), white
            )
    return Stage(canvas, ground, view, white)
