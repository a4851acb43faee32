"""Fitting a `net` model to a venue in minutes, without losing what it knows of others.

Four things keep the old knowledge, since the frames that taught it are not at hand: only the last layers change,
on rendered scenes of other venues it is held to what it said before, the result goes only part of the way to the tuned
weights, and it must still pass a fixed rendered test.
"""

import statistics
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
import torch

from ballhawk.core import BALL, KINDS, Array, InputError, Model, Progress, silent
from ballhawk.evaluation import Matches
from ballhawk.labels import LabelledFrame, LabelSet
from ballhawk.labels.split import hold_out
from ballhawk.synthetic import Renderer, Scene
from ballhawk.synthetic.chance import Rng, pick
from ballhawk.training.net import thresholds
from ballhawk.training.net.data import describe, merged, photos_of
from ballhawk.training.net.spotter import SCENE_SIZE
from ballhawk.training.net.stream import lesson_stream
from ballhawk.training.net.thresholds import FALSE_ALARM_COSTS, Question, examine, questions, thresholds_of
from ballhawk.training.net.tuner import Tuner, side_of, with_arrays

_LEAST_FRAMES = 4
_HELD_OUT, _MOST_HELD_OUT = 0.2, 100
_PLAIN_SHARE, _VENUE_SHARE, _REAL_BALLS = 0.52, 0.72, 0.6
_STEPS_TO_A_LESSON, _WARM_UP_STEPS = 3, 20
_CAST, _RENDERED_TEST, _RENDERED_SLACK = 30, 80, 0.04
_THRESHOLD_TRUST = 50
"""With this many held-out labels of a kind, its threshold moves half way to their best one."""


@dataclass(frozen=True)
class Change:
    """What adapting did to one kind. Each pair is before and after."""

    kept: bool
    """If False, the model has its starting weights and threshold for this kind."""
    venue: tuple[Matches, Matches]
    """On the held-out frames and their harder copies."""
    elsewhere: tuple[float, float]
    """The AP on rendered scenes of other venues."""
    thresholds: tuple[float, float]


@dataclass(frozen=True)
class Adaptation:
    """The model to use, and the evidence for it."""

    model: Model
    steps: int
    held_out: int
    shares_a_recording: bool
    """Whether held-out frames come from a recording that it also learned from, which flatters the scores."""
    changes: dict[str, Change]
    """Of each adapted kind that the held-out frames have."""

    @property
    def improved(self) -> bool:
        return any(change.kept for change in self.changes.values())


def adapt(
    start: Model,
    labelsets: Sequence[LabelSet],
    *,
    seconds: float = 180,
    seed: int = 0,
    workers: int = 1,
    progress: Progress = silent,
) -> Adaptation:
    """Tune every kind that the labels cover for about `seconds` in all, with `workers` processes rendering."""
    began = time.monotonic()
    frames = [frame for frame in merged(labelsets) if frame.covers & thresholds_of(start).keys()]
    kinds = [
        kind for kind in thresholds_of(start) if sum(_count(kind, [frame]) > 0 for frame in frames) >= _LEAST_FRAMES
    ]
    sources = ", ".join(str(labels.source) for labels in labelsets)
    if not kinds:
        count = sum(_count(BALL, [frame]) > 0 for frame in frames)
        raise InputError(
            sources, f"{count} labelled frames have a ball; at least {_LEAST_FRAMES} with one kind are needed"
        )
    learned, held = hold_out(frames, min(_HELD_OUT, _MOST_HELD_OUT / len(frames)), seed=seed)
    if not any(_count(kind, held) for kind in kinds):
        raise InputError(sources, "has nothing to find in its held-out frames; label more, or try another --seed")

    cv2.setNumThreads(1)
    photos = photos_of(learned, kept=800)
    here, anywhere = Renderer(photos, cast=_CAST, real_share=1, real_balls=_REAL_BALLS), Renderer(cast=_CAST)

    def render(rng: Rng) -> Scene:
        draw = rng.random()
        if draw >= _VENUE_SHARE:
            return _teaching(anywhere.scene(rng, SCENE_SIZE), ())
        plain = draw < _PLAIN_SHARE
        return _teaching(
            here.plain_scene(rng, SCENE_SIZE) if plain else here.scene(rng, SCENE_SIZE, balls=pick(rng, range(3))),
            kinds,
        )

    rendered = [Question.of(anywhere.scene(np.random.default_rng(index))) for index in range(_RENDERED_TEST)]
    testing = time.monotonic()
    before, before_elsewhere = examine(start, questions(held)), examine(start, rendered)
    deadline = began + seconds - 1.5 * (time.monotonic() - testing) - 1.5
    arrays, steps = _tune(Tuner(start, kinds, seed), render, deadline, seed, workers, progress)
    tuned = with_arrays(start, {name: array for side in arrays.values() for name, array in side.items()})
    after, after_elsewhere = examine(tuned, questions(held)), examine(tuned, rendered)

    old, changes = thresholds_of(start), {}
    for kind in (kind for kind in kinds if kind in before):
        threshold = _threshold(kind, before[kind], after[kind], old[kind], _count(kind, held))
        elsewhere = before_elsewhere[kind].ap, after_elsewhere[kind].ap
        changes[kind] = Change(False, (before[kind], after[kind]), elsewhere, (old[kind], threshold))
    sides = [side for side in arrays if _gains({kind: each for kind, each in changes.items() if side_of(kind) == side})]
    changes = {kind: replace(change, kept=side_of(kind) in sides) for kind, change in changes.items()}
    shared = not {frame.recording for frame in learned}.isdisjoint(frame.recording for frame in held)
    result = Adaptation(start, steps, len(held), shared, changes)
    if not sides:
        return result
    model = with_arrays(start, {name: array for side in sides for name, array in arrays[side].items()})
    model = thresholds.rethresholded(model, {kind: each.thresholds[1] for kind, each in changes.items() if each.kept})
    additions = {"data": [*map(describe, labelsets)], "training": [_note(result)]}
    card = start.card | {key: [*start.card.get(key, []), *lines] for key, lines in additions.items()}
    return replace(result, model=replace(model, card=card))


def _count(kind: str, frames: Sequence[LabelledFrame]) -> int:
    return sum(not shape.ignored for frame in frames if kind in frame.covers for shape in frame.of(kind))


def _teaching(scene: Scene, kinds: Collection[str]) -> Scene:
    """Return a scene whose only labels are of those `kinds` that it covers."""
    covers = scene.covers.intersection(kinds)
    objects = tuple(thing for thing in scene.objects if thing.kind in covers)
    if BALL not in covers:
        scene = replace(scene, balls=[], doubtful=(*scene.balls, *scene.doubtful))
    return replace(scene, objects=objects, covers=covers, field=None, lines=None)


def _tune(
    tuner: Tuner, render: Callable[[Rng], Scene], deadline: float, seed: int, workers: int, progress: Progress
) -> tuple[Mapping[str, Mapping[str, Array]], int]:
    """Train until the deadline, and return each side's new arrays and the number of steps."""
    torch.manual_seed(seed)
    began, steps = time.monotonic(), 0
    span = max(deadline - began, 1e-3)
    for lessons in lesson_stream(render, seed, range(10**9), workers):
        tuner.remember(lessons)
        for _ in range(_STEPS_TO_A_LESSON):
            steps += 1
            tuner.step(min(steps / _WARM_UP_STEPS, max(deadline - time.monotonic(), 0) / span))
        progress("adapting (seconds)", time.monotonic() - began, span)
        if time.monotonic() >= deadline:
            break
    return tuner.finish(), steps


def _threshold(kind: str, before: Matches, after: Matches, old: float, labels: int) -> float:
    """Move a threshold towards the held-out frames' best, but never up so far that less is found than before."""
    best = thresholds.best_threshold(kind, after) or old
    new = thresholds.towards(old, best, labels, _THRESHOLD_TRUST)
    return old if new > old and after.rates(new)[0] < before.rates(old)[0] else new


def _gains(changes: Mapping[str, Change]) -> bool:
    """AP decides. On few frames it is often perfect both times, and then the errors at the threshold do."""

    def merit(when: int) -> tuple[float, float]:
        reported = {kind: each.venue[when].above(each.thresholds[when]).hit for kind, each in changes.items()}
        worth = sum(np.where(hit, 1, -FALSE_ALARM_COSTS[KINDS[kind].form]).sum() for kind, hit in reported.items())
        return round(statistics.fmean(each.venue[when].ap for each in changes.values()), 3), float(worth)

    if not changes:
        return False
    loss_elsewhere = statistics.fmean(each.elsewhere[0] - each.elsewhere[1] for each in changes.values())
    return merit(1) > merit(0) and loss_elsewhere <= _RENDERED_SLACK


def _note(result: Adaptation) -> str:
    kept = {kind: change.venue for kind, change in result.changes.items() if change.kept}
    scores = ", ".join(f"{kind} {before.ap:.3f} to {after.ap:.3f}" for kind, (before, after) in kept.items())
    source = "recordings that it also learned from" if result.shares_a_recording else "other recordings"
    test = f"{result.held_out} held-out frames of {source}, and their harder copies"
    return f"Adapted for {result.steps} steps. AP on {test}: {scores}."
