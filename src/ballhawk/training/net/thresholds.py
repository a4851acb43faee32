"""Scoring a model on frames that it did not learn from, and choosing each kind's threshold there."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ballhawk.core import BALL, KINDS, Array, Model
from ballhawk.detectors import from_model
from ballhawk.evaluation import Matches, match
from ballhawk.labels import Box, LabelledFrame
from ballhawk.sources import read_image
from ballhawk.synthetic import Scene
from ballhawk.synthetic.stress import STRESSES, stress

FALSE_ALARM_COSTS = {"circle": 2, "point": 5, "box": 2}
"""In misses, for each form of kind. A false landmark misleads a robot, while a missed one has others to stand in for
it. A missed ball or obstacle has none."""
_TRUST, _RESAMPLINGS = 200 * len(STRESSES), 100


class Question(NamedTuple):
    """A frame, and the right answers for the kinds that it covers."""

    bgr: Array
    shapes: Sequence[Box]
    covers: Collection[str]

    @classmethod
    def of(cls, scene: Scene) -> "Question":
        return cls(scene.image, scene.shapes, scene.covers)


def questions(frames: Iterable[LabelledFrame], stresses: Collection[str] = tuple(STRESSES)) -> Iterator[Question]:
    """Yield each frame under each of the stresses: by default, as recorded and as every harder copy."""
    for frame in frames:
        original = read_image(frame.path)
        for name in stresses:
            yield Question(*stress(name, original, frame.shapes), frame.covers)


def examine(model: Model, test: Iterable[Question]) -> dict[str, Matches]:
    """Return the matches of all a model's candidates, for each of its kinds that the test has a label of."""
    detector = from_model(model, threshold=0)
    answers = [(shapes, covers, detector.perceive(bgr)) for bgr, shapes, covers in test]
    matches = {}
    for kind in detector.kinds:
        counted = [(shapes, seen.detections) for shapes, covers, seen in answers if kind in covers]
        matches[kind] = match([shapes for shapes, _ in counted], [found for _, found in counted], kind)
    return {kind: each for kind, each in matches.items() if each.total}


def thresholds_of(model: Model) -> dict[str, float]:
    """Return the threshold of every kind, the ball included."""
    return {BALL: model.threshold, **model.thresholds}


def rethresholded(model: Model, changes: Mapping[str, float]) -> Model:
    """Return a model in which some kinds have new thresholds."""
    thresholds = {kind: round(changes.get(kind, old), 3) for kind, old in thresholds_of(model).items()}
    return replace(model, threshold=thresholds.pop(BALL), thresholds=thresholds)


def best_threshold(kind: str, matches: Matches) -> float | None:
    """Return the threshold that makes the fewest weighted errors, or None if nothing is hit.

    Thresholds far apart often tie within one false alarm, so this is the mean over many resamplings of the matches.
    """
    rng, cost = np.random.default_rng(0), FALSE_ALARM_COSTS[KINDS[kind].form]
    draws = rng.exponential(size=(_RESAMPLINGS, len(matches.ranked)))
    bests = [best for weights in draws if (best := matches.best_threshold(false_alarm_cost=cost, weights=weights))]
    return float(np.mean(bests)) if bests else None


def best_thresholds(matches: Mapping[str, Matches]) -> dict[str, float]:
    """Return a threshold for each kind that was hit at all.

    Kinds of one form share a scale of scores, and some have few labels, so each is drawn towards the best for them all.
    """
    thresholds = {}
    for kind, each in matches.items():
        alike = (m for other in matches if KINDS[other].form == KINDS[kind].form for m in matches[other].ranked)
        common = best_threshold(kind, Matches([], sorted(alike, key=lambda m: -m.found.score)))
        if common and (own := best_threshold(kind, each)):
            thresholds[kind] = towards(common, own, each.total, _TRUST)
    return thresholds


def towards(usual: float, measured: float, labels: int, trust: int) -> float:
    """Return a threshold between the usual one and one measured on some labels: half way if they number `trust`."""
    return round(usual + (measured - usual) * labels / (labels + trust), 3)


def with_thresholds(model: Model, held: Sequence[LabelledFrame]) -> tuple[Model, list[str]]:
    """Return a model with the best thresholds for held-out frames, and lines for its card on how they did."""
    matches = examine(model, questions(held))
    model = rethresholded(model, best_thresholds(matches))
    rates = {kind: each.rates(thresholds_of(model)[kind]) for kind, each in matches.items()}
    return model, [
        f"The thresholds make the fewest errors on {len(held)} held-out frames and their harder copies.",
        "A false ball counts as {circle} misses, a landmark as {point}, and a robot or person as {box}.".format(
            **FALSE_ALARM_COSTS
        ),
        "TPR / FDR there: " + ", ".join(f"{kind} {tpr:.2f} / {fdr:.2f}" for kind, (tpr, fdr) in rates.items()) + ".",
    ]
