"""Real frames as material for scenes: backgrounds, halls, real balls and real clutter."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from ballhawk.core import BALL, KINDS, Array, Ball, Thing
from ballhawk.synthetic.chance import Rng, clouds, log_uniform, pick

_THUMBNAIL, _OVERSHOOT = (80, 60), 10
_HALL_HEIGHT, _LEAST_HALL_HEIGHT = 260, 45


class Hall(NamedTuple):
    """The part of a frame above the field, straightened so that the border is its lower edge."""

    picture: Array
    things: list[Thing]
    """Whatever is labelled in it, balls too."""


@dataclass(frozen=True, eq=False)
class Photo:
    """A BGR frame, and what is known to be in it."""

    read: Callable[[], Array]
    """Returns the pixels, so that a large set need not stay in memory."""
    balls: list[Ball]
    loose: bool = False
    """Whether the balls' radii are only rough."""
    things: Sequence[Thing] = ()
    unsure: Sequence[Thing] = ()
    """Places that count neither way."""
    covers: frozenset[str] = frozenset({BALL})
    """The kinds of which every one is labelled."""
    field: Array | None = None
    lines: Array | None = None
    """With `field`, a label map that spans the frame, if it is known."""

    @property
    def image(self) -> Array:
        return self.read()

    @cached_property
    def _thumbnail(self) -> Array:
        return cv2.resize(self.image, _THUMBNAIL, interpolation=cv2.INTER_AREA).astype(np.float32)

    @cached_property
    def _carpet(self) -> Array:
        """Where the thumbnail has the colour that fills the lower part of the frame."""
        level = self._thumbnail.sum(2, keepdims=True) + 20
        hue = self._thumbnail / level
        usual_hue, usual_level = np.median(hue[36:56], (0, 1)), np.median(level[36:56])
        return (np.abs(hue - usual_hue).sum(2) < 0.13) & (np.abs(np.log(level[..., 0] / usual_level)) < 0.65)

    @cached_property
    def ground(self) -> Array:
        """A small uint8 mask of the pitch, lines included: its label, or else a guess from its colour."""
        if self.field is not None:
            return cv2.resize(self.field, _THUMBNAIL, interpolation=cv2.INTER_AREA)
        mask = cv2.morphologyEx(self._carpet.astype(np.uint8) * 255, cv2.MORPH_OPEN, np.ones((3, 5), np.uint8))
        return cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))

    @cached_property
    def white(self) -> Array:
        """The BGR colour, 0 to 1, that something white would have in this light."""
        brightest = np.percentile(self._thumbnail, 99.5, (0, 1)) / 255 + 0.05
        level = np.clip(max(brightest.max(), 2 * np.median(self._thumbnail[36:56, :, 1]) / 255), 0.3, 1)
        return level * np.sqrt(brightest / brightest.max())

    @cached_property
    def boxes(self) -> list[Thing]:
        """Every label, as a box."""
        balls = [Thing(BALL, x, y, (x - r, y - r, 2 * r, 2 * r), 1) for x, y, r, _ in self.balls]
        return [*balls, *self.things, *self.unsure]

    @cached_property
    def clutter(self) -> Array:
        """Rows of (x, y): places off the pitch with strong contrast, away from any ball, robot or post."""
        if not self.covers >= {BALL, "robot"}:
            return np.zeros((0, 2))
        edges = cv2.blur(np.abs(cv2.Laplacian(self._thumbnail.mean(2), cv2.CV_32F)), (3, 3)) * (self.ground < 128)
        points = (np.argwhere(edges > 25)[:, ::-1] + 0.5) * self.image.shape[1::-1] / _THUMBNAIL
        for thing in self.boxes:
            if thing.kind in (BALL, "robot", "goalpost"):
                corner, size = np.reshape(thing.box, (2, 2))
                points = points[(np.abs(points - corner - size / 2) > size / 2 + 50).any(1)]
        return points

    def view(self, rng: Rng, size: tuple[int, int]) -> Array:
        """Return the 2x3 matrix that maps the frame to a random zoomed, tilted, perhaps mirrored part of `size`."""
        extent = np.array(self.image.shape[1::-1])
        angle, stretch = rng.normal(0, 0.06), math.exp(rng.normal(0, 0.07))
        scale = max(size / extent) * (1.0 + abs(angle)) * log_uniform(rng, 1, pick(rng, [1.3, 1.3, 2.2]))
        slack = np.maximum(extent - np.array(size) * (1 + abs(angle)) / scale, 0) / 2
        offset = slack * rng.uniform(-1, 1, 2)
        if self.boxes and rng.random() < 0.6:
            thing = pick(rng, self.boxes[: len(self.balls)] if self.balls and rng.random() < 0.5 else self.boxes)
            offset = (thing.x, thing.y) - extent / 2 + size * rng.uniform(-0.4, 0.4, 2) / scale
            flush = (extent - np.array(size) / scale) / 2 + _OVERSHOOT / scale  # so that what the edge cuts off shows
            offset = np.clip(offset, -slack, flush if thing.y + thing.box[3] / 2 > extent[1] - 2 else slack)
        cos, sin = scale * math.cos(angle), scale * math.sin(angle)
        linear = np.array([[cos, -sin], [sin, cos]]) * (pick(rng, [1, -1]) * max(stretch, 1), max(1 / stretch, 1))
        return np.column_stack([linear, np.array(size) / 2 - linear @ (extent / 2 + offset)])

    def warp(self, picture: Array, view: Array, size: tuple[int, int], flags: int = cv2.INTER_LINEAR) -> Array:
        """Return a `view` of the frame, or of any map that spans it."""
        zoom = view[:, :2] * self.image.shape[1::-1] / picture.shape[1::-1]
        matrix = np.column_stack([zoom, view[:, 2] + zoom.sum(1) / 2 - 0.5])
        return cv2.warpAffine(picture, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)

    @cached_property
    def _border(self) -> Array:
        """For each column, a row just above the field."""
        height, width = self.image.shape[:2]
        ground = self.ground > 100
        rows = np.where(ground.any(0), ground.argmax(0), len(ground)).astype(np.float32)
        if self.field is None:  # a guess from colour is ragged
            rows[:] = np.argmax(ground.mean(1) > 0.4) - 0.7
        return cv2.resize(cv2.blur(rows[None], (5, 1)), (width, 1))[0] * height / len(ground) - 4

    @cached_property
    def has_hall(self) -> bool:
        """Whether it shows enough of a hall, with nothing unlabelled in it that we look for."""
        known = self.covers >= {BALL, "robot", "person", "goalpost"}
        return known and np.percentile(self._border, 25) > _LEAST_HALL_HEIGHT

    @cached_property
    def hall(self) -> Hall:
        border = self._border
        height = int(min(np.median(border), _HALL_HEIGHT))
        x, y = np.meshgrid(np.arange(len(border), dtype=np.float32), np.arange(height, dtype=np.float32))
        picture = cv2.remap(self.image, x, y + border - height, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
        things = []
        for thing in self.boxes:
            left, top, across, down = thing.box
            top += height - float(border[min(max(int(left + across / 2), 0), len(border) - 1)])
            if thing.kind == "goalpost":  # cut off at the border, it seems to stand there
                top = min(top, height - down / 2)
            if top < height and not KINDS[thing.kind].arms:
                things.append(thing._replace(box=(left, top, across, min(down, height + 12 - top))))
        return Hall(picture, things)

    def cut_clutter(self, rng: Rng) -> Array:
        """Return a sprite of a ragged piece of the hall."""
        x, y = self.clutter[rng.integers(len(self.clutter))]
        size = int(rng.integers(24, 130)), int(rng.integers(24, 130))
        fade = cv2.createHanningWindow(size, cv2.CV_32F)
        alpha = np.clip((fade * (clouds(rng, size, (4, 4)) + 100.0) - 90) * 12, 0, 255).astype(np.uint8)
        pixels = cv2.getRectSubPix(self.image, size, (x, y))
        if rng.random() < 0.3:  # machines are symmetrical
            pixels[:, : size[0] // 2] = pixels[:, : -(size[0] // 2) - 1 : -1]
        if rng.random() < 0.4:  # in stark black and white, it is the more like a ball
            grey = cv2.cvtColor(cv2.equalizeHist(cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)), cv2.COLOR_GRAY2BGR)
            pixels = cv2.addWeighted(
                pick(rng, [grey, 255 - grey]), rng.uniform(1, 1.8), pixels, 0.2, -rng.uniform(0, 70)
            )
        return np.ascontiguousarray(np.rot90(cut_out(pixels, alpha), int(rng.integers(4))))

    @cached_property
    def whole_balls(self) -> list[Ball]:
        """The balls that are large and complete enough to cut out."""
        height, width = self.image.shape[:2]
        margins = [min(ball.x, ball.y, width - ball.x, height - ball.y) for ball in self.balls]
        return [
            b for b, margin in zip(self.balls, margins, strict=True) if not self.loose and 12 < b.radius < margin - 2
        ]

    def cut_ball(self, rng: Rng) -> Array:
        """Return a square sprite that one of the real balls fills."""
        ball = pick(rng, self.whole_balls)
        side = int(1.86 * ball.radius)  # a little inside the outline, to leave the carpet behind
        alpha = cv2.circle(np.zeros((side, side), np.uint8), (side - 1, side - 1), side - 1, 255, -1, cv2.LINE_AA, 1)
        return cut_out(cv2.getRectSubPix(self.image, (side, side), (ball.x - 0.5, ball.y - 0.5)), alpha)


def moved(thing: Thing, view: Array) -> Thing:
    """Return a label in a view of its frame. The view turns little, so the box stays upright."""
    corner, size = np.reshape(thing.box, (2, 2))
    centre, size = view @ (*corner + size / 2, 1), size * np.linalg.norm(view[:, :2], axis=0)
    x, y = (view @ (thing.x, thing.y, 1)).tolist()
    left, top = (centre - size / 2).tolist()
    return thing._replace(x=x, y=y, box=(left, top, float(size[0]), float(size[1])))


def cut_out(pixels: Array, alpha: Array, most_gain: float = 3) -> Array:
    """Return a sprite, with the frame's colour cast mostly undone so that it can take another scene's."""
    brightest = np.percentile(pixels[alpha > 0], 97, 0) + 10 if alpha.any() else np.ones(3)
    gain = 250 / brightest**0.7 / brightest.max() ** 0.3
    pixels = cv2.transform(pixels, np.diag(gain * min(most_gain / gain.min(), 1)))
    return cv2.cvtColor(np.dstack([pixels, alpha]), cv2.COLOR_RGBA2mRGBA)
