"""From labelled frames to labelled patches."""

import re
import zlib
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from ballhawk.core import Array
from ballhawk.detectors.patch.grid import CLOSE_UP_RADII, around, cut
from ballhawk.labels import Box, LabelledFrame
from ballhawk.training.patch.folders import SEPARATOR, Patches
from ballhawk.training.patch.options import Options

_SPIRAL = np.arange(256) + 0.5
_DISC = np.sqrt(_SPIRAL / 256) * np.exp(1j * np.pi * (3 - 5**0.5) * _SPIRAL)  # evenly spread points of the unit disc
_GRAZED = 0.02
_FAR_SIDES = (10, 26)


def overlaps(squares: Array, boxes: Sequence[Box]) -> Array:
    """Return each square's largest overlap with a ball, as a share of the smaller of the two."""
    left, top, side = squares.T[:, :, None]
    best = np.zeros(len(squares))
    for box in boxes:
        x, y = box.x + _DISC.real * box.width / 2, box.y + _DISC.imag * box.height / 2
        share = ((left <= x) & (x < left + side) & (top <= y) & (y < top + side)).mean(axis=1)
        best = np.maximum(best, share * np.maximum(1, np.pi / 4 * box.width * box.height / side[:, 0] ** 2))
    return best


def frame_key(frame: LabelledFrame, bgr: Array) -> str:
    """Return the `RECORDING--FRAME` that starts the names of a frame's patches. It survives moving the set."""
    recording = "_".join(Path(frame.recording).resolve().parts[-2:])
    words = (re.sub(r"\W+", "_", word)[-30:] for word in (recording, frame.path.stem))
    return f"{SEPARATOR.join(words)}_{zlib.crc32(bgr.data):08x}"


def from_afar(bgr: Array, boxes: Sequence[Box], ball: int, rng: np.random.Generator) -> tuple[Array, list[Box]]:
    """Return a frame and its boxes shrunk until one of the balls is a far one: labels seldom hold enough of those."""
    scale = min(1, rng.uniform(*_FAR_SIDES) / boxes[ball].side)
    scale = max(scale, 1 / min(bgr.shape[:2]))
    small = cv2.resize(bgr, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return cv2.GaussianBlur(small, (3, 3), rng.uniform(0.3, 0.9)), [Box(*np.multiply(b[:4], scale)) for b in boxes]


def cut_frame(frame: LabelledFrame, bgr: Array, options: Options, share: float = 1.0) -> Patches:
    """Cut a frame into its whole grid, unfiltered, label each patch, and keep a random `share` of them.

    `options.extra` more are cut off the grid at each ball, and as many again at bright details. A third of both come
    from a shrunken frame.
    """
    key, size, far = frame_key(frame, bgr), options.patch_size, options.extra // 3
    rng = np.random.default_rng([options.seed, int(key[-8:], 16)])
    regular = options.grid.squares(bgr.shape[1], bgr.shape[0])
    near = options.extra - far
    sides = [regular[np.argmin(abs(regular[:, 1] + regular[:, 2] / 2 - box.y)), 2] for box in frame.boxes]

    def some(image: Array, boxes: Sequence[Box], squares: list[Array]) -> tuple[Array, Array]:
        every = np.vstack(squares)
        return cut_labelled(image, boxes, every[rng.random(len(every)) < share], options)

    squares = [regular, at_details(bgr, near if frame.boxes else options.extra, size, rng)]
    squares += [at_ball(box, near, side, rng) for box, side in zip(frame.boxes, sides, strict=True)]
    parts = [some(bgr, frame.boxes, squares)]
    for ball in range(len(frame.boxes)):
        small, boxes = from_afar(bgr, frame.boxes, ball, rng)
        squares = [at_ball(boxes[ball], far, size, rng), at_details(small, far // len(boxes), size / 1.5, rng)]
        parts.append(some(small, boxes, squares))
    images, is_ball = map(np.concatenate, zip(*parts, strict=True))
    return Patches(images, is_ball, [f"{key}{SEPARATOR}{index:04}" for index in range(len(images))])


def cut_labelled(bgr: Array, boxes: Sequence[Box], squares: Array, options: Options) -> tuple[Array, Array]:
    """Return (patches, whether each shows a ball). One with too little of a ball to be sure of is left out."""
    squares = squares.round().astype(int)
    squares[:, 2] = np.maximum(squares[:, 2], 4)
    found = overlaps(squares, boxes)
    is_ball, clear = found >= options.overlap, found < _GRAZED
    x, y = (squares[:, :2] + squares[:, 2:] / 2).clip(0, bgr.shape[1::-1]).T
    for box in boxes:
        clear &= (abs(x - box.x) > box.width / 2 + 1) | (abs(y - box.y) > box.height / 2 + 1)
    kept = is_ball | clear
    return cut(bgr, squares[kept], options.patch_size), is_ball[kept]


def at_ball(box: Box, count: int, usual: float, rng: np.random.Generator) -> Array:
    """Squares on a ball. A third are grid patches of side `usual` at other offsets, a third close-ups, a third wide."""
    kind = np.arange(count) % 3
    sides = [usual * rng.uniform(0.8, 1.25, count), box.side / 2 * CLOSE_UP_RADII * rng.uniform(0.8, 1.3, count)]
    side = np.choose(kind, [*sides, box.side * rng.uniform(1.5, 4.5, count)])
    reach = np.where(kind == 1, box.side / 6, np.maximum(side, box.side) / 2)
    centres = [box.x, box.y] + rng.uniform(-1, 1, (count, 2)) * reach[:, None]
    return around(np.c_[centres, side], 1)


def at_details(bgr: Array, count: int, size: float, rng: np.random.Generator) -> Array:
    """Squares of many sizes on bright spots and corners, such as feet, marks and line crossings."""
    quarter = cv2.resize(bgr, (-(-bgr.shape[1] // 4), -(-bgr.shape[0] // 4)), interpolation=cv2.INTER_AREA)
    darkest = quarter.min(axis=2)
    strength = np.sqrt(np.maximum(cv2.cornerMinEigenVal(darkest, 3), 0)).ravel().astype(float)
    strength = strength * np.repeat(np.linspace(0.3, 1, len(darkest)), darkest.shape[1]) + 1e-9
    y, x = np.unravel_index(rng.choice(strength.size, count, p=strength / strength.sum()), darkest.shape)
    return around(np.c_[4 * x + 2, 4 * y + 2, size * 2 ** rng.uniform(-2.2, 2, count)], 1)


def tint(images: Array, *, turn: bool = False) -> Array:
    """Return patches tinted, and some blurred, as by other cameras; with `turn`, also mirrored and turned.

    A patch's own pixels decide how, so that its bottleneck can be cached.
    """
    varied = np.empty_like(images)
    for image, out in zip(images, varied, strict=True):
        draw = zlib.crc32(image.data)
        tinted = cv2.transform(image, np.diag([0.7 + 0.5 * (draw >> shift & 63) / 63 for shift in (0, 6, 12)]))
        if draw >> 18 & 3 == 0:
            tinted = cv2.blur(tinted, (3 + 2 * (draw >> 20 & 1), 3))
        if turn and draw >> 22 & 1:
            tinted = cv2.flip(tinted, 1)
        out[:] = cv2.rotate(tinted, draw >> 23 & 7) if turn and draw >> 23 & 7 < 3 else tinted
    return varied
