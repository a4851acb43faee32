"""A finished picture with its labels, and the rule for what is fair to ask of a detector."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from ballhawk.core import BALL, Array, Ball, Thing
from ballhawk.labels import Box
from ballhawk.synthetic.pitch import Pitch
from ballhawk.synthetic.stage import Stage

_SMALLEST_RADIUS, _LEAST_CONTRAST = 2.4, 0.12
_LEAST_BOX = (7, 14)
"""The least shorter and longer side, in pixels, of a robot or person that is asked for."""


@dataclass(frozen=True)
class Scene:
    """A BGR frame and its labels."""

    image: Array
    balls: list[Ball]
    doubtful: tuple[Ball, ...] = ()
    """Balls too small, hidden, faint or smeared to ask for. Finding one is neither right nor wrong."""
    loose: tuple[Ball, ...] = ()
    """Those of `balls` whose radius is only rough."""
    objects: tuple[Thing, ...] = ()
    unsure: tuple[Thing, ...] = ()
    """Boxes in which finding their kind is neither right nor wrong."""
    covers: frozenset[str] = frozenset({BALL})
    """The kinds of which every one is labelled. A real frame may hold more of the others."""
    field: Array | None = None
    lines: Array | None = None
    """With `field`, a uint8 map of the frame's size, if it is known: 255 yes, 0 no, and `UNKNOWN`."""

    @property
    def boxes(self) -> list[Box]:
        """The balls, as labels."""
        return [Box(x - radius, y - radius, 2 * radius, 2 * radius) for x, y, radius, _ in self.balls]

    @property
    def shapes(self) -> list[Box]:
        """Everything, as labels."""
        doubtful = [Box(x - r, y - r, 2 * r, 2 * r, ignored=True) for x, y, r, _ in self.doubtful]
        objects = [Box(*thing.box, kind=thing.kind) for thing in self.objects]
        return [
            *self.boxes,
            *doubtful,
            *objects,
            *(Box(*thing.box, kind=thing.kind, ignored=True) for thing in self.unsure),
        ]


def finish(pitch: Pitch, image: Array, smear: float = 0) -> Scene:
    """Return the scene of a pitch's final picture, in which a point is smeared over `smear` pixels."""
    stage = pitch.stage
    width, height = stage.size
    balls: list[Ball] = []
    loose: list[Ball] = []
    objects: list[Thing] = []
    unsure = [thing for thing in stage.unsure if thing.kind != BALL]
    doubtful = [ball_in(thing) for thing in stage.unsure if thing.kind == BALL]
    counts = cv2.calcHist([stage.owners], [0], None, [256], [0, 256]).ravel()
    for label, owner, area, least_visible, rough in stage.placed:
        visible = counts[owner] >= least_visible * area
        if isinstance(label, Ball):
            (balls if visible and is_clear(image, label, smear) else doubtful).append(label)
            loose += [label] * rough
            continue
        left, top = max(label.box[0], 0), max(label.box[1], 0)
        across, down = min(label.box[0] + label.box[2], width) - left, min(label.box[1] + label.box[3], height) - top
        if min(across, down) > 0:
            fair = visible and min(across, down) >= max(_LEAST_BOX[0], smear / 2) and max(across, down) >= _LEAST_BOX[1]
            thing = Thing(label.kind, left + across / 2, top + down, (left, top, across, down), 1)
            (objects if fair else unsure).append(thing)
    for point in stage.points:
        if _in_view(stage, point):
            objects.append(point)
        else:
            unsure.append(point)
    lines = None if pitch.lines is None else pitch.lines * (stage.owners == 0)
    return Scene(image, balls, (*doubtful,), (*loose,), (*objects,), (*unsure,), pitch.covers, pitch.field, lines)


def ball_in(thing: Thing) -> Ball:
    """Return the ball that fills a label's box."""
    left, top, width, height = thing.box
    return Ball(left + width / 2, top + height / 2, max(width, height, 1) / 2, 1)


def is_clear(image: Array, ball: Ball, smear: float) -> bool:
    """Whether a ball is large and distinct enough to ask for, where a point is smeared over `smear` pixels."""
    return ball.radius >= max(_SMALLEST_RADIUS, smear / 3.5) and _contrast(image, ball) >= _LEAST_CONTRAST


def _in_view(stage: Stage, point: Thing) -> bool:
    """Whether a post's foot, a mark or a crossing is in the frame, with nothing in front of it."""
    inside = 0 <= point.x < stage.size[0] and 0 <= point.y < stage.size[1]
    return inside and not stage.owners[int(point.y), int(point.x)]


def _contrast(image: Array, ball: Ball) -> float:
    """Return how much the pixels in and just around a ball differ, as a share of their level."""
    side = math.ceil(2.6 * ball.radius)
    around = cv2.resize(cv2.getRectSubPix(image, (side, side), ball[:2]), (8, 8), interpolation=cv2.INTER_AREA)
    level, spread = cv2.meanStdDev(around)
    return float(np.max(spread / (level / 2 + 40)))
