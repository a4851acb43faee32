"""Results, frames and the interface of the five methods."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeAlias, runtime_checkable

import numpy as np

if TYPE_CHECKING:
    from ballhawk.core.model import Model

Array: TypeAlias = np.ndarray[Any, Any]

Progress: TypeAlias = Callable[[str, float, float | None], None]
"""Told of long work as (stage, done, total); the total is None when unknown."""


def silent(stage: str, done: float, total: float | None) -> None:
    """The `Progress` that shows nothing."""


class Ball(NamedTuple):
    """A ball in pixels (x right, y down, origin at the top-left corner of the top-left pixel), scored 0 to 1."""

    x: float
    y: float
    radius: float
    score: float


@dataclass(frozen=True, slots=True)
class Frame:
    """Pixels and where they came from."""

    pixels: Array
    encoding: str
    source: str
    """The image, video or bag file, or the camera."""
    index: int
    time: float | None
    """Seconds, or None for a still image."""


@runtime_checkable
class Detector(Protocol):
    """Anything that finds balls in a frame."""

    model: Model
    threshold: float
    """The lowest score that `detect` returns. It may be changed at any time."""

    def detect(self, frame: Array, encoding: str = "bgr8") -> list[Ball]:
        """Return the balls in a uint8 frame, best score first."""
        ...

    def detect_batch(self, frames: Sequence[Array], encoding: str = "bgr8") -> list[list[Ball]]:
        """Return what `detect` gives for each frame. Sizes may differ."""
        return [self.detect(frame, encoding) for frame in frames]


@runtime_checkable
class WindowDetector(Detector, Protocol):
    """A detector that can check a few places for much less than the price of a frame."""

    def detect_near(self, frame: Array, guesses: Sequence[Ball], encoding: str = "bgr8") -> list[Ball]:
        """Return the balls at or close to `guesses`, best score first."""
        ...
