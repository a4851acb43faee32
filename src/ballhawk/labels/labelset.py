"""The labelled set that every format is read into."""

from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Final, Literal, NamedTuple, TypeAlias

Status: TypeAlias = Literal["confirmed", "unsure", "model-labelled"]
CONFIRMED: Final = "confirmed"
UNSURE: Final = "unsure"
PROPOSED: Final = "model-labelled"


class Box(NamedTuple):
    """A ball's bounding box in pixels."""

    left: float
    top: float
    width: float
    height: float
    blurred: bool = False
    concealed: bool = False
    score: float = 1.0
    """The model's score, for a box that a model proposed."""

    @property
    def x(self) -> float:
        return self.left + self.width / 2

    @property
    def y(self) -> float:
        return self.top + self.height / 2

    @property
    def side(self) -> float:
        """The longer side, which is the diameter even when the frame's edge cuts the ball off."""
        return max(self.width, self.height)


@dataclass(frozen=True, slots=True)
class LabelledFrame:
    """A frame whose balls are all known. With no boxes it has no ball; an unlabelled frame is not in a set at all."""

    root: Path
    name: str
    """The image's path below `root`, with forward slashes."""
    size: tuple[int, int] | None
    """(width, height), where the labels give it."""
    boxes: tuple[Box, ...]
    status: Status = CONFIRMED
    """`read_labels` returns only confirmed frames."""

    @property
    def path(self) -> Path:
        return self.root / self.name

    @property
    def recording(self) -> str:
        """The folder that holds the image, which stands for its recording."""
        return str(self.root / PurePosixPath(self.name).parent)


@dataclass(frozen=True, slots=True)
class LabelSet:
    """The frames of one label file or folder."""

    source: Path
    frames: list[LabelledFrame]
    description: str = ""
    """What the labels say of their origin, for model cards."""
    files: tuple[Path, ...] = ()
    """The label files that were read."""
    missing: frozenset[str] = frozenset()
    """The names of the frames whose images were not found."""
