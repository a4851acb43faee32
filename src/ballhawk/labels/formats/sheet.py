"""What one label file says, before the ball's class is chosen and the images are found."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ballhawk.labels.labelset import Box

NO_EXTENT = Box(0, 0, 0, 0)
"""Stands for a shape that gives no box. It is reported if its class is the ball."""


class Entry(NamedTuple):
    """One image's labels."""

    name: str
    """The image, as the file names it."""
    size: tuple[int, int] | None
    shapes: list[tuple[str, Box]]
    """(class, box)."""
    covers: set[str] | None = None
    """The classes that were looked for, in formats that say so. For any other class the image is unlabelled."""


@dataclass(slots=True)
class Sheet:
    """One label file."""

    file: Path
    entries: list[Entry]
    classes: Sequence[str] = ()
    """The declared classes. Shapes may use others."""
    description: str = ""
    sidecar: bool = False
    """Whether this is the file of a single image, which has the same stem."""
    normalised: bool = False
    """Whether boxes are in shares of the image's width and height, and not in pixels."""


def stated_size(width: Any, height: Any) -> tuple[int, int] | None:
    """Return (width, height), or None where a file leaves them out or writes 0."""
    size = round(float(width or 0)), round(float(height or 0))
    return size if size[0] > 0 and size[1] > 0 else None


def corners(left: Any, top: Any, right: Any, bottom: Any, blurred: bool = False, concealed: bool = False) -> Box:
    """Return the box between two corners, given as numbers or text."""
    left, top = float(left), float(top)
    return Box(left, top, float(right) - left, float(bottom) - top, blurred, concealed)


def outline(points: Iterable[Sequence[Any]], blurred: bool = False, concealed: bool = False) -> Box:
    """Return the box around (x, y) points."""
    pairs = [(float(x), float(y)) for x, y in points]
    if not pairs or not math.isfinite(sum(map(sum, pairs))):
        return NO_EXTENT
    xs, ys = zip(*pairs, strict=True)
    return corners(min(xs), min(ys), max(xs), max(ys), blurred, concealed)


def turned(x: float, y: float, width: float, height: float, degrees: float) -> Box:
    """Return the upright box of a ball whose rectangle or ellipse is turned about its centre (x, y).

    A ball fills the ellipse, not the rectangle's corners, so turning a square leaves its box as it was.
    """
    if degrees and width > 0 and height > 0:
        cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        width, height = math.hypot(width * cos, height * sin), math.hypot(width * sin, height * cos)
    return Box(x - width / 2, y - height / 2, width, height)


def short(value: float) -> float:
    """Return a coordinate for writing: to a thousandth of a pixel, and an int if it is whole."""
    value = round(float(value), 3)
    return int(value) if value.is_integer() else value
