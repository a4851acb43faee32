"""A picture being built through a camera, with a record of what hides what."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np

from ballhawk.core import Array, Ball, Thing
from ballhawk.core.kinds import POINT_BOX_SHARE
from ballhawk.geometry import Camera, Pose
from ballhawk.synthetic.sprites import HARD_SHADOW, SOFT_SHADOW, paste

UNKNOWN = 128
"""The value of a label map where nothing is known. Elsewhere it is 0 or 255."""
FRACTION_BITS = 3

_BLACK = np.zeros(3)
_SOLID = 255


class Placed(NamedTuple):
    """A ball, robot or person that was put on the stage."""

    label: Ball | Thing
    owner: int
    """Its number in the stage's map of owners."""
    area: float
    """Its pixels before anything hid it."""
    least_visible: float
    """The share of that which must stay in sight for it to be asked for."""
    loose: bool = False
    """Whether its size is only rough."""


@dataclass
class Stage:
    """A scene being built, far things first."""

    canvas: Array
    ground: Array
    """A uint8 mask of the carpet."""
    camera: Camera
    white: Array
    """The BGR colour, 0 to 1, of white things."""
    placed: list[Placed] = field(default_factory=list)
    points: list[Thing] = field(default_factory=list)
    """Posts, marks and crossings, which may yet be hidden."""
    unsure: list[Thing] = field(default_factory=list)
    """Places that count neither way."""
    against_the_sun: bool = False

    def __post_init__(self) -> None:
        self.owners = np.zeros(self.ground.shape, np.uint8)
        """0 where the ground or the hall shows, and otherwise the number of what stands in front."""

    @property
    def size(self) -> tuple[int, int]:
        return self.camera.lens.size

    @property
    def pose(self) -> Pose:
        assert self.camera.pose
        return self.camera.pose

    def distance(self, place: Array) -> float:
        """Return how far a place on the ground is from the camera's foot."""
        return math.dist(place[:2], (self.pose.x, self.pose.y))

    def upright(self, place: Array, height: float = 0) -> tuple[Array, float, float]:
        """Return the pixel of a point above the ground, the pixels that a metre spans there, and how it leans."""
        bearing = math.atan2(place[1] - self.pose.y, place[0] - self.pose.x)
        steps = np.array([(0, 0, 0), (math.sin(bearing), -math.cos(bearing), 0), (0, 0, 1)]) / 100
        pixel, right, above = self.camera.project(steps + np.append(place, height))
        return pixel, 100 * math.dist(pixel, right), math.atan2(above[0] - pixel[0], pixel[1] - above[1])

    def point(self, kind: str, pixel: Array, arms: tuple[float, ...] = (), *, sure: bool = True) -> None:
        """Record a post, a mark or a crossing, if it is in the frame or close to it."""
        (x, y), side = pixel.tolist(), POINT_BOX_SHARE * self.size[0]
        if -side < x < self.size[0] + side and -side < y < self.size[1] + side:
            thing = Thing(kind, x, y, (x - side / 2, y - side / 2, side, side), 1, arms)
            (self.points if sure else self.unsure).append(thing)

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
        kind: str | None = None,
        least_visible: float = 0.4,
    ) -> None:
        """Paste a sprite in front of everything so far. With a `kind`, it becomes a label."""
        touched = paste(self.canvas, sprite, centre, size, tint * self.white, angle=angle, movement=movement)
        if not touched:
            return
        region, alpha = touched
        solid = alpha > (60 if any(movement) else 110)
        self.owners[region][solid] = owner = len(self.placed) + 1 if kind else _SOLID
        if kind == "ball":
            radius = sum(size) / 4
            self.placed.append(Placed(Ball(*centre, radius, 1), owner, math.pi * radius**2, least_visible))
        elif kind:
            left, top, width, height = cv2.boundingRect(solid.view(np.uint8))
            left, top = left + region[1].start, top + region[0].start
            thing = Thing(kind, left + width / 2, top + height, (left, top, width, height), 1)
            self.placed.append(Placed(thing, owner, int(solid.sum()), least_visible))

    def adopt(self, label: Ball | Thing, *, loose: bool = False) -> None:
        """Record a ball, robot or person that the canvas already shows."""
        owner = len(self.placed) + 1
        if isinstance(label, Ball):
            cv2.circle(self.owners, (int(label.x), int(label.y)), math.ceil(label.radius), owner, cv2.FILLED)
            self.placed.append(Placed(label, owner, math.pi * label.radius**2, 0.1, loose))
        else:
            left, top, width, height = map(round, label.box)
            cv2.rectangle(self.owners, (left, top, width, height), owner, cv2.FILLED)
            self.placed.append(Placed(label, owner, width * height, 0.3, loose))

    def polygon(self, pixels: Array, color: Array, *, solid: bool = False) -> None:
        """Fill an (n, 2) outline with a BGR colour, 0 to 1. A solid one hides what was labelled behind it."""
        outline = fixed_point(pixels)
        cv2.fillPoly(self.canvas, [outline], (255 * color).tolist(), cv2.LINE_AA, FRACTION_BITS)
        if solid:
            cv2.fillPoly(self.owners, [outline], _SOLID, cv2.LINE_8, FRACTION_BITS)

    def blend(self, alpha: Array, color: Array) -> None:
        """Lay a BGR colour, 0 to 1, over the canvas with a uint8 opacity."""
        left, top, width, height = cv2.boundingRect(alpha)
        if width:
            alpha, part = (picture[top : top + height, left : left + width] for picture in (alpha, self.canvas))
            bare = cv2.multiply(part, cv2.cvtColor(255 - alpha, cv2.COLOR_GRAY2BGR), scale=1 / 255)
            part[:] = cv2.add(bare, cv2.merge([cv2.convertScaleAbs(alpha, alpha=float(level)) for level in color]))

    def in_sight(self, pixels: Array) -> Array:
        """Return which of (n, corners, 2) outlines the lens sees whole, and touch the frame."""
        low, high = pixels.min(1), pixels.max(1)
        return (low < self.size).all(1) & (high > 0).all(1) & (high - low < 20 * self.size[0]).all(1)


def as_mask(truths: Array) -> Array:
    """Return a boolean picture as uint8, 0 and 255."""
    return truths.view(np.uint8) * np.uint8(255)


def fixed_point(pixels: Array) -> Array:
    """Return pixels as OpenCV's drawing functions take them with `FRACTION_BITS`."""
    return np.round(np.clip(pixels - 0.5, -3e4, 3e4) * 2**FRACTION_BITS).astype(np.int32)
