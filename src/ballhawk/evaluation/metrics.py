"""One model's results on one set, and every figure that is read from them."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import hypot, isnan, nan
from typing import Any, NamedTuple

import numpy as np

from ballhawk.core import Ball
from ballhawk.evaluation.coco import coco_ap50
from ballhawk.evaluation.matching import FAR, Matches, match, ratio
from ballhawk.evaluation.timing import Latency
from ballhawk.labels import Box, LabelledFrame

SIZES = (FAR, 40, 80)
"""Upper bounds, in pixels, of the bands of a box's longer side."""
DISTANCES = (1, 2, 4, 6)
"""Upper bounds, in metres, of the bands of distance."""


class Band(NamedTuple):
    """The balls whose size or distance is over `above` and at most `up_to`."""

    above: float
    up_to: float | None
    balls: int
    recall: float

    def title(self, unit: str) -> str:
        if self.up_to is None:
            return f"over {self.above} {unit}"
        return f"{self.above} to {self.up_to} {unit}" if self.above else f"up to {self.up_to} {unit}"


@dataclass(frozen=True)
class Evaluation:
    """What a model found in each frame of a set."""

    name: str
    threshold: float
    frames: Sequence[LabelledFrame]
    candidates: Sequence[Sequence[Ball]]
    """At threshold 0."""
    reported: Sequence[Sequence[Ball]]
    """At `threshold`."""
    seconds: Sequence[float]
    """The time of each call that gave `reported`."""
    distances: Sequence[Sequence[float]] = ()
    """Metres to each labelled ball, if the camera is known."""

    @cached_property
    def ranking(self) -> Matches:
        return match([frame.boxes for frame in self.frames], self.candidates)

    @cached_property
    def decisions(self) -> Matches:
        return match(self.ranking.truth, self.reported)

    @cached_property
    def latency(self) -> Latency:
        return Latency.of(self.seconds)

    @cached_property
    def misses(self) -> list[tuple[int, Box]]:
        """(index of the frame, box) of each ball that was not reported."""
        left = [list(frame.boxes) for frame in self.frames]
        for index, _, box in self.decisions.ranked:
            if box is not None:
                left[index].remove(box)
        return [(index, box) for index, boxes in enumerate(left) for box in boxes]

    @cached_property
    def false_alarms(self) -> list[tuple[int, Ball]]:
        """(index of the frame, ball) of each report that hit nothing, best score first."""
        return [(index, ball) for index, ball, box in self.decisions.ranked if box is None]

    @cached_property
    def by_size(self) -> list[Band]:
        return self._bands(SIZES, lambda _, box: box.side)

    @cached_property
    def by_distance(self) -> list[Band]:
        if not (distances := self.distances):
            return []
        return self._bands(DISTANCES, lambda index, box: distances[index][self.frames[index].boxes.index(box)])

    @cached_property
    def figures(self) -> dict[str, float]:
        """The scalar figures, by their JSON names. One with nothing to count is NaN."""
        tpr, fdr = self.decisions.rates(0)
        errors = [hypot(ball.x - box.x, ball.y - box.y) for _, ball, box in self.decisions.ranked if box is not None]
        return {
            "ap": self.ranking.ap,
            "recall95": self.ranking.recall_at(0.95),
            "far95": self.ranking.recall_at(0.95, largest=FAR),
            "ap50": coco_ap50(self.ranking.truth, self.candidates),
            "threshold": self.threshold,
            "tpr": tpr,
            "fdr": fdr,
            "false_alarms_per_frame": ratio(len(self.false_alarms), len(self.frames)),
            "centre_error_px": float(np.median(errors)) if errors else nan,
            "median_ms": self.latency.median,
            "p99_ms": self.latency.p99,
        }

    def to_json(self) -> dict[str, Any]:
        """Every figure as JSON values, with null for NaN."""
        bands = {"recall_by_size": self.by_size} | ({"recall_by_distance": self.by_distance} if self.distances else {})
        return (
            {"model": self.name, "frames": len(self.frames), "balls": self.ranking.balls}
            | _without_nan(self.figures)
            | {key: [_without_nan(band._asdict()) for band in value] for key, value in bands.items()}
        )

    def _bands(self, bounds: Sequence[float], measure: Callable[[int, Box], float]) -> list[Band]:
        def count(boxes: Sequence[tuple[int, Box]]) -> list[int]:
            bands = [bisect_left(bounds, measure(index, box)) for index, box in boxes]
            return [bands.count(band) for band in range(len(bounds) + 1)]

        labelled = count([(index, box) for index, frame in enumerate(self.frames) for box in frame.boxes])
        return [
            Band(above or 0, up_to, balls, ratio(balls - missed, balls))
            for (above, up_to), balls, missed in zip(
                pairwise([None, *bounds, None]), labelled, count(self.misses), strict=True
            )
        ]


def _without_nan(values: dict[str, Any]) -> dict[str, Any]:
    return {key: None if value is None or isnan(value) else value for key, value in values.items()}
