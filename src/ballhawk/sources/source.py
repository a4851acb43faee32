"""What images, videos, bags and cameras have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, NamedTuple

from ballhawk.core import Array, FrameError


class Shot(NamedTuple):
    """A frame that is not numbered yet."""

    pixels: Array
    encoding: str
    time: float | None


@dataclass
class Source(ABC):
    """Something to read frames from. It holds nothing open, so it can be sent to another process."""

    path: Path
    length: int | None = None
    """About how many frames there are, if that is known. `read` and `split` set it."""
    still: ClassVar[bool] = False

    @abstractmethod
    def read(self) -> Iterator[Shot | FrameError]:
        """Yield each frame, or the error in place of a damaged one. Raise `InputError` if reading cannot go on."""

    def split(self, most: int, frames: int) -> list[Source]:
        """Return up to `most` parts, of about `frames` frames or more, which in order give what `read` gives."""
        return [self]
