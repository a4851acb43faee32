"""Labelled frames as material for the renderer, and as a held-out test."""

from collections.abc import Collection, Iterable, Sequence
from functools import cache, lru_cache, partial
from pathlib import Path

import cv2

from ballhawk.core import Array, Ball, InputError, Model
from ballhawk.detectors import from_model
from ballhawk.detectors.net.stages import picture_size
from ballhawk.evaluation import Matches, match
from ballhawk.labels import Box, LabelledFrame, LabelSet
from ballhawk.sources import read_image
from ballhawk.synthetic import Photo
from ballhawk.synthetic.stress import STRESSES, stress

FALSE_ALARM_COST = 5
"""In misses. A false ball sends a robot the wrong way, while a missed one costs it a frame."""

_LOOSENESS = 1.3
_LEAST_BALL_FRAMES = 4


def require_balls(labelsets: Sequence[LabelSet]) -> None:
    """Raise unless there are enough balls both to learn from and to hold out."""
    count = sum(bool(frame.boxes) for labels in labelsets for frame in labels.frames)
    if count < _LEAST_BALL_FRAMES:
        sources = ", ".join(str(labels.source) for labels in labelsets)
        raise InputError(sources, f"{count} labelled frames have a ball; at least {_LEAST_BALL_FRAMES} are needed")


def photos_of(frames: Iterable[tuple[LabelledFrame, bool]], *, kept: int) -> list[Photo]:
    """Return a photo of each (frame, whether its boxes are loose). About `kept` stay decoded, at 1 MB each."""

    @lru_cache(kept)
    def read(path: Path) -> tuple[Array, float]:
        """Return the frame, no larger than the detector would sample it, and its scale."""
        bgr = read_image(path)
        scale = min(1, 2 * picture_size(bgr.shape[1], bgr.shape[0])[0] / bgr.shape[1])
        return cv2.resize(bgr, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), scale

    @cache
    def photo(frame: LabelledFrame, loose: bool) -> Photo:
        bgr, scale = read(frame.path)
        balls = [_ball(box, scale, bgr.shape[1], bgr.shape[0], loose) for box in frame.boxes]
        return Photo(partial(lambda path: read(path)[0], frame.path), balls, loose)

    return [photo(frame, loose) for frame, loose in frames]


def _ball(box: Box, scale: float, width: int, height: int, loose: bool) -> Ball:
    """Return the ball of a box. One that the frame's edge cuts off has its centre moved towards that edge."""
    radius = box.side * scale / 2

    def centre(start: float, length: float, limit: int) -> float:
        if start <= 1:
            return start + length - radius
        return start + (radius if start + length >= limit - 1 else length / 2)

    x, y = centre(box.left * scale, box.width * scale, width), centre(box.top * scale, box.height * scale, height)
    return Ball(x, y, radius / (_LOOSENESS if loose else 1), 1)


def examine(model: Model, frames: Sequence[LabelledFrame], stresses: Collection[str] = tuple(STRESSES)) -> Matches:
    """Match a model's candidates on the frames, and by default on darkened, blurred, tinted and halved copies."""
    detector = from_model(model, threshold=0)
    truth, found = [], []
    for frame in frames:
        original = read_image(frame.path)
        for name in stresses:
            bgr, boxes = stress(name, original, frame.boxes)
            truth.append(boxes)
            found.append(detector.detect(bgr))
    return match(truth, found)


def describe(labels: LabelSet) -> str:
    """Return a line for a model card, with no path in it."""
    source = labels.source.resolve()
    name = source.name if source.is_dir() else f"{source.parent.name}/{source.name}"
    balls = sum(len(frame.boxes) for frame in labels.frames)
    return f"{name}: {len(labels.frames)} frames, {balls} balls. {labels.description}".strip()
