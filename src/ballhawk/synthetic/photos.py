"""Real frames as material for scenes: backgrounds, real balls and real clutter."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ballhawk.core import Array, Ball
from ballhawk.synthetic.chance import Rng, clouds, log_uniform, pick

_THUMBNAIL = (80, 60)


@dataclass(frozen=True)
class Photo:
    """A BGR frame in which every ball is known."""

    read: Callable[[], Array]
    """Returns the pixels, so that a large set need not stay in memory."""
    balls: list[Ball]
    loose: bool = False
    """Whether the radii are only rough."""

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
        """A small uint8 mask of the pitch, lines included."""
        mask = cv2.morphologyEx(self._carpet.astype(np.uint8) * 255, cv2.MORPH_OPEN, np.ones((3, 5), np.uint8))
        return cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))

    @cached_property
    def white(self) -> Array:
        """The BGR colour, 0 to 1, that something white would have in this light."""
        brightest = np.percentile(self._thumbnail, 99.5, (0, 1)) / 255 + 0.05
        level = np.clip(max(brightest.max(), 2 * np.median(self._thumbnail[36:56, :, 1]) / 255), 0.3, 1)
        return level * np.sqrt(brightest / brightest.max())

    @cached_property
    def clutter(self) -> Array:
        """Rows of (x, y): places off the pitch with strong contrast and no ball."""
        edges = cv2.blur(np.abs(cv2.Laplacian(self._thumbnail.mean(2), cv2.CV_32F)), (3, 3)) * ~self._carpet
        points = (np.argwhere(edges > 25)[:, ::-1] + 0.5) * self.image.shape[1::-1] / _THUMBNAIL
        for ball in self.balls:
            points = points[np.abs(points - ball[:2]).max(1) > 1.5 * ball.radius + 70]
        return points

    def crop(self, rng: Rng, size: tuple[int, int]) -> tuple[Array, Array, list[Ball]]:
        """Return a random zoomed, tilted, perhaps mirrored part of the frame, its ground mask and its balls."""
        extent = np.array(self.image.shape[1::-1])
        angle, stretch = rng.normal(0, 0.06), math.exp(rng.normal(0, 0.05))
        scale = max(size / extent) * (1.02 + abs(angle)) * log_uniform(rng, 1, pick(rng, [1.4, 2.2]))
        slack = np.maximum(extent - np.array(size) * (1 + abs(angle)) / scale, 0) / 2
        centre = extent / 2 + slack * rng.uniform(-1, 1, 2)
        cos, sin = scale * math.cos(angle), scale * math.sin(angle)
        linear = np.array([[cos, -sin], [sin, cos]]) * (pick(rng, [1, -1]) * max(stretch, 1), max(1 / stretch, 1))
        shift = np.array(size) / 2 - linear @ centre

        def warp(image: Array) -> Array:
            zoom = linear * extent / image.shape[1::-1]
            matrix = np.column_stack([zoom, shift + zoom.sum(1) / 2 - 0.5])
            return cv2.warpAffine(image, matrix, size, borderMode=cv2.BORDER_REPLICATE)

        growth = scale * max(stretch, 1 / stretch) ** 0.5
        balls = [Ball._make([*(linear @ b[:2] + shift).tolist(), b.radius * growth, 1]) for b in self.balls]
        return warp(self.image), warp(self.ground), balls

    def backdrop(self, rng: Rng, size: tuple[int, int]) -> Array | None:
        """Return a picture of `size` cut from the hall above the pitch, or None if no such part is free of balls."""
        height, width = self.image.shape[:2]
        off_pitch = np.flatnonzero(self.ground.mean(1) < 100)
        bottom = height * (off_pitch[off_pitch < 45].max(initial=0) + 1) / _THUMBNAIL[1]
        bottom = int(min([bottom, *(ball.y - 1.5 * ball.radius for ball in self.balls)]))
        if bottom < max(40, size[1] / 2):
            return None
        scale = max(size[0] / width, size[1] / bottom) * rng.uniform(1, 1.6)
        across, down = max(1, int(size[0] / scale)), max(1, int(size[1] / scale))
        left = rng.integers(width - across + 1)
        part = cv2.resize(self.image[bottom - down : bottom, left : left + across], size)
        return cv2.flip(part, pick(rng, [1, 1, 0, -1])) if rng.random() < 0.6 else part

    def cut_clutter(self, rng: Rng) -> Array:
        """Return a sprite of a ragged piece of whatever is not pitch or ball."""
        x, y = self.clutter[rng.integers(len(self.clutter))]
        size = int(rng.integers(24, 130)), int(rng.integers(24, 130))
        fade = cv2.createHanningWindow(size, cv2.CV_32F)
        alpha = np.clip((fade * (clouds(rng, size, (4, 4)) + 100.0) - 90) * 12, 0, 255).astype(np.uint8)
        pixels = cv2.getRectSubPix(self.image, size, (x, y))
        if rng.random() < 0.3:  # machines are symmetrical
            pixels[:, : size[0] // 2] = pixels[:, : -(size[0] // 2) - 1 : -1]
        if rng.random() < 0.5:  # in stark black and white, it is the more like a ball
            grey = cv2.cvtColor(cv2.equalizeHist(cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)), cv2.COLOR_GRAY2BGR)
            pixels = cv2.addWeighted(
                pick(rng, [grey, 255 - grey]), rng.uniform(1, 1.8), pixels, 0.2, -rng.uniform(0, 70)
            )
        return np.ascontiguousarray(np.rot90(_cut(pixels, alpha), int(rng.integers(4))))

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
        return _cut(cv2.getRectSubPix(self.image, (side, side), (ball.x - 0.5, ball.y - 0.5)), alpha)


def _cut(pixels: Array, alpha: Array) -> Array:
    """Return a sprite, with the frame's colour cast mostly undone so that it can take another scene's."""
    brightest = np.percentile(pixels[alpha > 0], 97, 0) + 10 if alpha.any() else np.ones(3)
    pixels = cv2.transform(pixels, np.diag(np.minimum(250 / brightest**0.7 / brightest.max() ** 0.3, 3)))
    return cv2.cvtColor(np.dstack([pixels, alpha]), cv2.COLOR_RGBA2mRGBA)
