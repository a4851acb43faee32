"""What counts as a hit, and the ranking of a set's detections that every metric is read from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ballhawk.core import Array, Ball
from ballhawk.labels import Box

FAR = 20
"""The longest side, in pixels, of a far ball's box."""


def hits(ball: Ball, box: Box) -> bool:
    """Whether the centre is in the box, and the diameter within a factor of three of its longer side.

    Label sets differ in how loosely they draw boxes, so overlap would score the labeller.
    """
    inside = 0 <= ball.x - box.left <= box.width and 0 <= ball.y - box.top <= box.height
    return inside and 1 / 3 <= 2 * ball.radius / box.side <= 3


@dataclass(frozen=True)
class Matches:
    """Every detection on a set, best score first. Among equal scores, false alarms come first."""

    truth: Sequence[Sequence[Box]]
    ranked: list[tuple[int, Ball, Box | None]]
    """(index of the frame, detection, the box that it hit)."""

    @cached_property
    def balls(self) -> int:
        return sum(map(len, self.truth))

    @cached_property
    def scores(self) -> Array:
        return np.array([ball.score for _, ball, _ in self.ranked], float)

    @cached_property
    def hit(self) -> Array:
        return np.array([box is not None for _, _, box in self.ranked], bool)

    @cached_property
    def precision(self) -> Array:
        """Precision down to each rank."""
        return self.hit.cumsum() / np.arange(1, len(self.hit) + 1)

    @property
    def ap(self) -> float:
        """Average precision, interpolated at every recall."""
        return ratio(float(np.maximum.accumulate(self.precision[::-1])[::-1] @ self.hit), self.balls)

    def rank_at(self, precision: float) -> int:
        """The most detections that can be taken at this precision."""
        return int(max(np.flatnonzero(self.precision >= precision), default=-1)) + 1

    def recall_at(self, precision: float, *, largest: float = np.inf) -> float:
        """Recall at this precision, of the balls whose side is at most `largest`."""
        found = sum(box is not None and box.side <= largest for _, _, box in self.ranked[: self.rank_at(precision)])
        return ratio(found, sum(box.side <= largest for boxes in self.truth for box in boxes))

    def rates(self, threshold: float) -> tuple[float, float]:
        """(true positive rate, false discovery rate) at a threshold."""
        kept = self.hit[self.scores >= threshold]
        return ratio(kept.sum(), self.balls), float(1 - kept.mean()) if len(kept) else 0.0

    def best_threshold(self, *, false_alarm_cost: float = 1.0) -> float | None:
        """The threshold with the fewest weighted errors, midway between two scores. None if nothing is hit."""
        if not self.hit.any():
            return None
        below = np.append(self.scores[1:], 0)
        gain = np.where(self.hit, 1, -false_alarm_cost).cumsum()
        best = int(np.argmax(np.where(self.scores > below, gain, -np.inf)))
        return float(self.scores[best] + below[best]) / 2


def match(truth: Sequence[Sequence[Box]], found: Sequence[Sequence[Ball]]) -> Matches:
    """Match each frame's detections to its boxes. A box is hit once, best score first."""
    ranked = []
    for index, (boxes, balls) in enumerate(zip(truth, found, strict=True)):
        free = list(boxes)
        for ball in sorted(balls, key=lambda ball: -ball.score):
            box = next((box for box in free if hits(ball, box)), None)
            if box is not None:
                free.remove(box)
            ranked.append((index, ball, box))
    return Matches(truth, sorted(ranked, key=lambda row: (-row[1].score, row[2] is not None)))


def ratio(part: float, whole: float) -> float:
    """`part / whole`, or NaN when there is nothing to count."""
    return float(part / whole) if whole else float("nan")
