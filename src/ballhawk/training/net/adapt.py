"""Fitting a `net` model to a venue in minutes, without losing what it knows of others.

Three things keep the old knowledge, since the frames that taught it are not at hand: rendered scenes of other
venues fill part of every batch, the result goes only part of the way from the starting weights to the tuned ones,
and it must still pass a fixed rendered test.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
import torch

from ballhawk.core import InputError, Model, Progress, silent
from ballhawk.detectors import from_model
from ballhawk.detectors.net.detector import Settings
from ballhawk.evaluation import Matches, match
from ballhawk.export.architecture import NETWORKS
from ballhawk.labels import LabelSet
from ballhawk.labels.split import hold_out
from ballhawk.synthetic import Renderer, Scene
from ballhawk.synthetic.chance import Rng, pick
from ballhawk.training.net.data import FALSE_ALARM_COST, describe, examine, photos_of, require_balls
from ballhawk.training.net.networks import Network
from ballhawk.training.net.spotter import SCENE_SIZE
from ballhawk.training.net.trainer import Trainer, scene_stream

_RATE, _WARM_UP_STEPS = 3e-4, 20
_BLEND = 0.6
"""How far the result goes from the starting weights to the tuned ones."""
_HELD_OUT, _MOST_HELD_OUT = 0.2, 300
_PLAIN_SHARE, _VENUE_SHARE = 0.3, 0.7
_CAST, _RENDERED_TEST, _RENDERED_SLACK = 100, 60, 0.03
_THRESHOLD_TRUST = 50
"""With this many held-out balls, the threshold moves half way to their best one."""


@dataclass(frozen=True)
class Adaptation:
    """The model to use, and the evidence for it."""

    model: Model
    improved: bool
    """If False, `model` has the starting weights and threshold."""
    steps: int
    held_out: int
    venue: tuple[Matches, Matches]
    """Before and after, on the held-out frames and their darkened, blurred, tinted and halved copies."""
    elsewhere: tuple[Matches, Matches]
    """Before and after, on rendered scenes of other venues."""
    thresholds: tuple[float, float]


def adapt(
    start: Model,
    labelsets: Sequence[LabelSet],
    *,
    seconds: float = 180,
    seed: int = 0,
    workers: int = 1,
    progress: Progress = silent,
) -> Adaptation:
    """Fine-tune a `net` model on labelled frames for about `seconds` in all, with `workers` processes rendering."""
    began = time.monotonic()
    require_balls(labelsets)
    frames = [frame for labels in labelsets for frame in labels.frames]
    learned, held = hold_out(frames, min(_HELD_OUT, _MOST_HELD_OUT / len(frames)), seed=seed)
    if not any(frame.boxes for frame in held):
        raise InputError(
            labelsets[0].source, "has no ball among its held-out frames; label more, or try another --seed"
        )
    cv2.setNumThreads(1)
    photos = photos_of(((frame, False) for frame in learned), kept=800)
    here, anywhere = Renderer(photos, cast=_CAST, real_share=1), Renderer(cast=_CAST)

    def render(rng: Rng) -> Scene:
        draw = rng.random()
        if draw < _PLAIN_SHARE:
            return here.plain_scene(rng, SCENE_SIZE)
        if draw < _VENUE_SHARE:
            return here.scene(rng, SCENE_SIZE, balls=pick(rng, range(4)))
        return anywhere.scene(rng, SCENE_SIZE)

    test = [anywhere.fair_scene(np.random.default_rng(index), balls=3) for index in range(_RENDERED_TEST)]

    def sit_tests(model: Model) -> tuple[Matches, Matches]:
        detector = from_model(model, threshold=0)
        return examine(model, held), match([s.boxes for s in test], [detector.detect(s.image) for s in test])

    testing = time.monotonic()
    before = sit_tests(start)
    reserve = 2 * (time.monotonic() - testing) + 2
    tuned, steps = _tune(start, render, began + seconds - reserve, seed, workers, progress)
    after = sit_tests(tuned)

    trust = sum(len(frame.boxes) for frame in held)
    best = after[0].best_threshold(false_alarm_cost=FALSE_ALARM_COST) or start.threshold
    threshold = round(start.threshold + (best - start.threshold) * trust / (trust + _THRESHOLD_TRUST), 3)
    better = _merit(after[0], threshold) > _merit(before[0], start.threshold)
    improved = better and after[1].ap >= before[1].ap - _RENDERED_SLACK
    model = start
    if improved:
        note = f"Adapted for {steps} steps; AP on {len(held)} held-out frames and their harder copies went from "
        additions = {
            "data": [*map(describe, labelsets)],
            "training": [f"{note}{before[0].ap:.3f} to {after[0].ap:.3f}."],
        }
        card = start.card | {key: [*start.card.get(key, []), *lines] for key, lines in additions.items()}
        model = replace(tuned, threshold=threshold, card=card)
    venue, elsewhere = zip(before, after, strict=True)
    return Adaptation(model, improved, steps, len(held), venue, elsewhere, (start.threshold, threshold))


def _merit(matches: Matches, threshold: float) -> tuple[float, float]:
    """AP decides. On few frames it is often perfect both times, and then the errors at the threshold do."""
    reported = matches.hit[matches.scores >= threshold]
    return round(matches.ap, 3), float(np.where(reported, 1, -FALSE_ALARM_COST).sum())


def _tune(
    start: Model, render: Callable[[Rng], Scene], deadline: float, seed: int, workers: int, progress: Progress
) -> tuple[Model, int]:
    """Train until the deadline, and return the blended model and the number of steps."""
    torch.manual_seed(seed)
    networks = [Network.dequantise(name, start.arrays) for name in NETWORKS]
    trainer = Trainer(networks, Settings(**start.settings), rate=_RATE, decay=0, memory=1500, seed=seed)
    weights = [weight for network in networks for weight in network.parameters()]
    originals = [weight.detach().clone() for weight in weights]
    began = time.monotonic()
    span = max(deadline - began, 1e-3)
    for steps, scenes in enumerate(scene_stream(render, seed, range(10**9), workers), 1):
        trainer.step(scenes, min(steps / _WARM_UP_STEPS, max(deadline - time.monotonic(), 0) / span))
        progress("adapting (seconds)", time.monotonic() - began, span)
        if time.monotonic() >= deadline:
            break
    with torch.no_grad():
        for weight, original in zip(weights, originals, strict=True):
            weight.lerp_(original, 1 - _BLEND)
    return trainer.model(), steps
