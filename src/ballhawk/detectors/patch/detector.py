"""The WF Wolves' patch pipeline, from a frame to its balls."""

from typing import NamedTuple

import numpy as np

from ballhawk.color import BALL, FIELD, ColorTable, outline_top
from ballhawk.core import Array, Ball, BallhawkError, Detector, Model
from ballhawk.core.suppression import suppress
from ballhawk.detectors.patch.classifier import Classifier, PatchClassifier
from ballhawk.detectors.patch.grid import CLOSE_UP_RADII, Grid, around, cut
from ballhawk.detectors.patch.merging import Locator, adjacent_groups, first_views, white_circle
from ballhawk.detectors.patch.regions import Regions, find_regions
from ballhawk.sources import to_bgr

POSITIVE = 0.1
"""The least probability of a patch that is merged into a candidate."""

_HOPELESS = 0.1
_LEAST_RADIUS = 4
_MAX_GROUPS = 16
_MAX_POSITIVE = 1024


class Trace(NamedTuple):
    """Every stage's result on one frame."""

    regions: Regions
    probabilities: Array
    """One for each of `regions.squares`."""
    candidates: list[Ball]
    """Best first, whatever the threshold."""


class PatchDetector(Detector):
    """Classifies the white patches on the field, and merges adjacent positive ones into balls.

    `grid`, `min_white` and `classifier` start as the model has them, and may be replaced at any time.
    """

    def __init__(
        self, model: Model, *, threads: int = 1, device: str = "cpu", classifier: Classifier | None = None
    ) -> None:
        self.model, self.threshold = model, model.threshold
        self.grid = Grid(*(model.settings[name] for name in ("size", "stride", "growth")))
        self.min_white = int(model.settings["min_white"])
        self._size = self.grid.size
        self._mirrored = bool(model.settings.get("mirrored", False))  # both are new in model format 3
        self._steadiness = float(model.settings.get("steadiness", 1))
        self.colors = ColorTable.from_model(model)
        if self.min_white < 0 or not {BALL, FIELD} <= set(self.colors.names):
            raise ValueError("it needs ball and field colours, and a white count of 0 or more")
        self.classifier = PatchClassifier(model, threads=threads, device=device) if classifier is None else classifier
        self._locator = Locator(model.graphs["locator"]) if "locator" in model.graphs else None
        find_regions(np.zeros((8, 8, 3), np.uint8), self.colors, self.grid, 0)  # loads the machine code before play

    def detect(self, frame: Array, encoding: str = "bgr8", *, threshold: float | None = None) -> list[Ball]:
        """Return the balls in a uint8 frame, best score first."""
        lowest = self.threshold if threshold is None else threshold
        return [ball for ball in self.trace(to_bgr(frame, encoding)).candidates if ball.score >= lowest]

    def trace(self, bgr: Array) -> Trace:
        """Run the pipeline on a BGR frame."""
        regions = find_regions(bgr, self.colors, self.grid, self.min_white)
        probabilities = self._classify(self.cut(bgr, regions.squares))
        best = np.argsort(-probabilities, kind="stable")[: min((probabilities >= POSITIVE).sum(), _MAX_POSITIVE)]
        if not len(best):
            return Trace(regions, probabilities, [])
        squares, positives = regions.squares[best], probabilities[best]
        groups = adjacent_groups(squares)[:_MAX_GROUPS]
        if self._locator is None:
            circles = np.array([white_circle(squares[group], regions.white) for group in groups])
            scores = positives[[group[0] for group in groups]]
        else:
            circles, steadiness = self._locator.circles(bgr, np.vstack([first_views(squares[g]) for g in groups]))
            prior = _support(circles, squares, positives) ** 0.25 * steadiness**self._steadiness
            kept = (prior > _HOPELESS) & _plausible(circles, regions.outline)
            circles = circles[kept]
            scores = self._look_again(bgr, circles) ** 0.75 * prior[kept]
        balls = map(Ball._make, np.c_[circles, scores].tolist())
        return Trace(regions, probabilities, suppress(ball for ball in balls if ball.score > 0))

    def cut(self, bgr: Array, squares: Array) -> Array:
        """Return squares of a frame as the classifier takes them."""
        return cut(bgr, squares, self._size)

    def _look_again(self, bgr: Array, circles: Array) -> Array:
        """Return the probability of each circle's close-up, or its geometric mean with that of the mirror image."""
        patches = self.cut(bgr, around(circles, CLOSE_UP_RADII))
        views = [patches, patches[:, :, ::-1]] if self._mirrored else [patches]
        return self._classify(np.concatenate(views)).reshape(len(views), -1).prod(0) ** (1 / len(views))

    def _classify(self, patches: Array) -> Array:
        if not len(patches):
            return np.empty(0)
        probabilities = np.asarray(self.classifier.classify(patches), float)
        if probabilities.shape != (len(patches),) or not ((probabilities >= 0) & (probabilities <= 1)).all():
            raise BallhawkError(f"the classifier did not give a probability for each of {len(patches)} patches")
        return probabilities


def _plausible(circles: Array, outline: Array) -> Array:
    """Whether each circle is large enough to judge, and lies within its own diameter of the field."""
    x, y, radius = circles.T
    return (radius >= _LEAST_RADIUS) & (y + 3 * radius > outline_top(outline, x))


def _support(circles: Array, squares: Array, probabilities: Array) -> Array:
    """The probability of the best patch that each circle reaches into, or 0."""
    centres = circles[:, None, :2]
    gaps = np.linalg.norm(centres - centres.clip(squares[:, :2], squares[:, :2] + squares[:, 2:]), axis=2)
    return ((gaps <= circles[:, 2:]) * probabilities).max(axis=1)
