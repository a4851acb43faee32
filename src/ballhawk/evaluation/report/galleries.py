"""Crops of a model's misses and false alarms."""

from base64 import b64encode
from typing import NamedTuple

import cv2
import numpy as np

from ballhawk.core import Ball
from ballhawk.evaluation.matching import hits
from ballhawk.evaluation.metrics import Evaluation
from ballhawk.labels import LabelledFrame
from ballhawk.sources import read_image

MAX_TILES = 60
"""The most crops in one gallery, which bounds the size of the page."""

_SIDE = 176
_LABEL, _ALARM = (0, 230, 255), (255, 0, 255)


class Tile(NamedTuple):
    name: str
    caption: str
    url: str


class Gallery(NamedTuple):
    title: str
    order: str
    total: int
    tiles: list[Tile]


def galleries(evaluation: Evaluation) -> list[Gallery]:
    """The misses, largest first, and the false alarms, most confident first."""
    misses = []
    for index, box in sorted(evaluation.misses, key=lambda miss: -miss[1].side)[:MAX_TILES]:
        best = max((ball.score for ball in evaluation.candidates[index] if hits(ball, box)), default=None)
        caption = f"{box.side:.0f} px, " + ("no candidate" if best is None else f"scored {best:.2f}")
        misses.append(_tile(evaluation.frames[index], Ball(box.x, box.y, box.side / 2, 0), caption))
    alarms = [
        _tile(evaluation.frames[index], ball, f"{2 * ball.radius:.0f} px, scored {ball.score:.2f}", alarm=True)
        for index, ball in evaluation.false_alarms[:MAX_TILES]
    ]
    return [
        Gallery("Misses", "largest", len(evaluation.misses), misses),
        Gallery("False alarms", "most confident", len(evaluation.false_alarms), alarms),
    ]


def _tile(frame: LabelledFrame, subject: Ball, caption: str, *, alarm: bool = False) -> Tile:
    """Crop the frame around `subject`, and mark the labels and a false alarm."""
    scale = _SIDE / max(6 * subject.radius, 56)
    offset = _SIDE / 2 - scale * np.array([subject.x, subject.y])
    transform = np.c_[scale * np.eye(2), offset + (scale - 1) / 2]  # OpenCV's origin is a pixel's centre
    crop = cv2.warpAffine(read_image(frame.path), transform, (_SIDE, _SIDE), borderValue=(40, 40, 40))
    for box in frame.boxes:
        corners = scale * np.array([[box.left, box.top], [box.left + box.width, box.top + box.height]]) + offset
        first, last = corners.clip(-1, _SIDE + 1).round().astype(int).tolist()
        cv2.rectangle(crop, first, last, _LABEL)
    if alarm:
        cv2.circle(crop, (_SIDE // 2, _SIDE // 2), round(scale * subject.radius), _ALARM, 1, cv2.LINE_AA)
    jpeg = cv2.imencode(".jpg", crop, [cv2.IMWRITE_JPEG_QUALITY, 88])[1]
    return Tile(frame.name, caption, f"data:image/jpeg;base64,{b64encode(jpeg.tobytes()).decode()}")
