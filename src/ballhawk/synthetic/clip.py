"""A short match: a ball rolls across the pitch, between robots, towards the camera."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from ballhawk.synthetic import figures
from ballhawk.synthetic.balls import classic, render_ball
from ballhawk.synthetic.chance import rotation, speckle
from ballhawk.synthetic.field import Markings, View, carpet, goal, hall, panel
from ballhawk.synthetic.scene import Scene
from ballhawk.synthetic.sprites import Light
from ballhawk.synthetic.stage import Stage

FPS = 30
_RADIUS = 0.05
_VIEW = View((640, 480), 560, 0.48, 90)
_WHITE = np.full(3, 0.93)
_ROBOTS = ((-1.15, 2.9), (0.25, 4.3), (0.85, 2.0))
_LIGHT = Light(np.array([-0.3, -0.75, 0.6], np.float32), 0.6, np.array([0.7, 0.85, 0.7], np.float32), 0.1)


def match_clip(frames: int = 90, seed: int = 0) -> Iterator[Scene]:
    """Yield 640x480 scenes, 30 to a second, of one ball."""
    rng = np.random.default_rng(seed)
    pitch = _pitch(rng)
    robots = [(place, figures.robot(rng)) for place in _ROBOTS]
    start, end, turn = np.array([-0.7, 3.2]), np.array([0.15, 0.85]), rotation(rng)
    for index in range(frames):
        travelled = 1 - (1 - min(index / FPS / 4, 1)) ** 2
        place = start + (end - start) * travelled
        stage = Stage(pitch.canvas.copy(), pitch.ground, _VIEW, _WHITE)
        roll = cv2.Rodrigues(np.array([1, 0, 0.3]) * math.dist(start, place) / _RADIUS)[0].astype(np.float32)
        sprite = render_ball(np.random.default_rng(seed), 40, classic, roll @ turn, _LIGHT)
        for spot, thing in sorted([*robots, (tuple(place), sprite)], key=lambda pair: -pair[0][1]):
            tall = 2 * _RADIUS if thing is sprite else 0.57 * thing.shape[0] / max(thing.shape)
            x, y, scale = _VIEW.project(spot[0], spot[1], tall / 2)
            width, height = tall * scale * thing.shape[1] / thing.shape[0], tall * scale
            stage.shadow((x, y + 0.46 * height), (1.3 * width, 0.45 * width), 0.55)
            stage.add(thing, (x, y), (width, height), np.full(3, 1.1), ball=thing is sprite)
        soft = cv2.GaussianBlur(stage.canvas, (3, 3), 0.6)
        yield Scene(cv2.addWeighted(soft, 1, speckle(rng, _VIEW.size, 0.7, 3), 1 / 16, -8), stage.balls)


def _pitch(rng: np.random.Generator) -> Stage:
    width, height = _VIEW.size
    canvas, ground = cv2.GaussianBlur(hall(rng, _VIEW.size), (0, 0), 2) // 2, np.zeros((height, width), np.uint8)
    _VIEW.fill(ground, np.array([(-9, -1), (9, -1), (9, 5.6), (-9, 5.6)]))
    cv2.copyTo(carpet(rng, _VIEW.size, np.array([0.2, 0.5, 0.17])), ground, canvas)
    panel(canvas, _VIEW, np.array([-9, 5.6]), np.array([9, 5.6]), (0, 0.4), np.array([0.45, 0.27, 0.15]))
    markings = Markings(_VIEW)
    for line in np.array([(-3, 5, 3, 5), (-3, 1.9, 3, 1.9), (-1, 4, 1.2, 4), (-1, 4, -1, 5), (1.2, 4, 1.2, 5)]):
        markings.line(line[:2], line[2:])
    markings.circle(np.array([0.1, 1.9]), 0.75)
    markings.junction(np.array([0.1, 3.3]), 0, [0, 1, 2, 3], 0.03)
    markings.paint(rng, canvas, _WHITE, ground, 0.1)
    goal(rng, canvas, _VIEW, (np.array([-0.65, 5]), np.array([0.85, 5])), _WHITE)
    return Stage(canvas, ground, _VIEW, _WHITE)
