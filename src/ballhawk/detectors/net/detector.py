"""Running the spotter and the verifier."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from ballhawk.core import BALL, Array, Ball, BallhawkError, Model, Percepts, WindowDetector
from ballhawk.core.suppression import suppress
from ballhawk.detectors.runtime import Session, Shapes, open_session
from ballhawk.net import balls, design, glances, objects, sampling
from ballhawk.net.architecture import CELL
from ballhawk.sources import to_bgr

_SEARCH_RADII, _SEARCH_MARGIN = 3, 32
_MOST_PICTURES = 16
"""In one run of the spotter."""
_LARGEST_PICTURE = {"normal": (_MOST_PICTURES, 768, 768, 3), "far": (1, 2176, 3840, 3)}
_FAR_RADIUS = 7
"""A finer look is asked only for balls up to this radius, in pixels of the coarser picture before it."""
_CUDA_BATCH = 32
"""On CUDA the verifier's batch is filled up to a multiple of this."""


class Verdict(NamedTuple):
    """What became of a candidate."""

    ball: Ball
    logit: float
    """The verifier's own opinion."""
    crop: Array


class NetDetector(WindowDetector):
    """Finds any ball in any light, and whatever else its model has heads for."""

    def __init__(self, model: Model, *, threads: int = 1, device: str = "cpu", reach: str = "normal") -> None:
        self.model = model = design.upgraded(model)
        self.threshold, self.thresholds = model.threshold, dict(model.thresholds)
        self.settings, self.reach, self._kinds = design.Settings(**model.settings), reach, design.object_kinds(model)
        self._threads, self._device = threads, device
        side = self.settings.crop
        pictures = [(1, CELL, CELL, 3), (1, 240, 320, 3), _LARGEST_PICTURE[reach]]
        self._spotter = self._open("spotter", pictures)
        # cuDNN plans every layer again when its input changes shape, so each session is kept to one usual shape.
        self._glancer = self._open("spotter", pictures) if device == "cuda" else self._spotter
        self._verifier = self._open("verifier", [(count, side, side, 3) for count in (1, 2, self.settings.candidates)])
        blank = {"pixels": np.zeros((1, side, side, 3), np.uint8)}
        try:
            shapes = [session.run(None, blank)[0].shape for session in (self._spotter, self._verifier)]
        except Exception as error:  # the runtime's errors share no narrower base
            raise ValueError(f"its graphs do not run: {error}") from error
        if shapes != [(1, side // CELL, side // CELL, 4), (1, 1, 1, 4)] or (
            self._kinds and "scene" not in model.graphs
        ):
            raise ValueError("its graphs are not a spotter and a verifier")
        if self._kinds and device != "cpu":
            _ = self._scene  # an engine takes too long to build in mid-match

    def _open(self, name: str, pixels: Sequence[Sequence[int]]) -> Session:
        graph = self.model.graphs[name if self._device == "cpu" else f"{name}-float"]  # GPUs lack the integer kernels
        shapes: Shapes = {"pixels": pixels}
        return open_session(graph, threads=self._threads, device=self._device, shapes=shapes)

    @cached_property
    def _scene(self) -> Session:
        """The spotter with every head. It is opened on first use, so that `detect` starts as quickly as it can."""
        try:
            return self._open("scene", [(1, CELL, CELL, 3), (1, 240, 320, 3), (1, *_LARGEST_PICTURE["normal"][1:])])
        except ValueError as error:
            raise BallhawkError(f"the model is damaged: its scene graph does not open ({error})") from error

    def detect(self, frame: Array, encoding: str = "bgr8", *, threshold: float | None = None) -> list[Ball]:
        bgr = to_bgr(frame, encoding)
        return self._balls(bgr, self._spot(sampling.picture(bgr))[0][0], threshold)

    def perceive(
        self, frame: Array, encoding: str = "bgr8", *, threshold: float | None = None, balls_only: bool = False
    ) -> Percepts:
        bgr = to_bgr(frame, encoding)
        size = bgr.shape[1], bgr.shape[0]
        if balls_only or not self._kinds:
            cells, *maps = self._spot(sampling.picture(bgr))
            return Percepts(size, self._balls(bgr, cells[0], threshold), field=maps[0][0] if maps else None)
        cells, field, lines, rows = self._look(bgr, ("balls", "field", "lines", "objects"), threshold)
        things = objects.things_of(rows, self._kinds)
        return Percepts(size, self._balls(bgr, cells[0], threshold), things, field[0], lines[0])

    def heat_maps(self, bgr: Array) -> dict[str, Array]:
        """Return the spotter's (rows, columns) logits of each kind that it finds."""
        heat = {BALL: self._spot(sampling.picture(bgr))[0][0, ..., 0]}
        if self._kinds:
            heat |= zip(self._kinds, np.moveaxis(self._look(bgr, ("kinds",), 1)[0][0], 2, 0), strict=True)
        return heat

    def detect_batch(self, frames: Sequence[Array], encoding: str = "bgr8") -> list[list[Ball]]:
        """Run each network over many frames of one size at once."""
        images = [to_bgr(frame, encoding) for frame in frames]
        groups = defaultdict(list)
        for index, image in enumerate(images):
            groups[image.shape, index // _LARGEST_PICTURE[self.reach][0]].append(index)
        found: list[list[Ball]] = [[] for _ in images]
        for indices in groups.values():
            maps = self._spot(np.concatenate([sampling.picture(images[index]) for index in indices]))[0]
            jobs = [
                (index, candidate)
                for index, cells in zip(indices, maps, strict=True)
                for candidate in self.candidates(images[index], cells)
            ]
            verdicts = self.judge([(images[index], candidate) for index, candidate in jobs])
            for (index, _), verdict in zip(jobs, verdicts, strict=True):
                found[index].append(verdict.ball)
        return [self._report(each) for each in found]

    def detect_near(self, frame: Array, guesses: Sequence[Ball], encoding: str = "bgr8") -> list[Ball]:
        """Verify each guess where it is. Around one that fails, run the spotter on a window."""
        bgr = to_bgr(frame, encoding)
        found = self.verify(bgr, [Ball(guess.x, guess.y, guess.radius, 0) for guess in guesses])
        for index, (guess, ball) in enumerate(zip(guesses, found.copy(), strict=True)):
            if ball.score < self.threshold or math.hypot(ball.x - guess.x, ball.y - guess.y) > guess.radius:
                nearby = self.verify(bgr, self._spot_near(bgr, guess))
                found[index] = max([ball, *nearby], key=lambda ball: ball.score)
        return self._report(found)

    def candidates(self, bgr: Array, cells: Array | None = None) -> list[Ball]:
        """Return the places in a BGR frame that the verifier should see, scored with the spotter's logits.

        `cells` is the spotter's ball head for the whole frame, if that has been run already.
        """
        cells = self._spot(sampling.picture(bgr))[0][0] if cells is None else cells
        found, scale = self._peaks(cells, bgr, self.settings.glance_count((bgr.shape[1], bgr.shape[0]))), _scale(bgr)
        while self.reach == "far" and scale > 1.2:
            coarser, scale = scale, 2.0 if scale > 2.8 else 1.0
            found += [ball for ball in self._spot_part(bgr, 0, 0, scale) if ball.radius < _FAR_RADIUS * coarser]
        return balls.best_distinct(found, self.settings.candidates)

    def verify(self, bgr: Array, candidates: Sequence[Ball]) -> list[Ball]:
        """Return each of the spotter's candidates with its corrected place and size, and its final score."""
        return [verdict.ball for verdict in self.judge([(bgr, candidate) for candidate in candidates])]

    def judge(self, jobs: Sequence[tuple[Array, Ball]]) -> list[Verdict]:
        """Run the verifier over (BGR frame, candidate) pairs."""
        settings = self.settings
        if len(jobs) > settings.candidates:
            return self.judge(jobs[: settings.candidates]) + self.judge(jobs[settings.candidates :])
        if not jobs:
            return []
        windows = [
            sampling.window_around(b, settings.crop_factor, settings.crop_margin * _scale(bgr)) for bgr, b in jobs
        ]
        crops = np.array([sampling.crop(bgr, w, settings.crop) for (bgr, _), w in zip(jobs, windows, strict=True)])
        batch = crops
        if self._device == "cuda":
            batch = np.resize(crops, (_CUDA_BATCH * math.ceil(len(crops) / _CUDA_BATCH), *crops.shape[1:]))
        outputs = self._verifier.run(None, {"pixels": batch})[0][: len(crops)].reshape(-1, 4).tolist()
        verdicts = []
        for (bgr, candidate), window, crop, output in zip(jobs, windows, crops, outputs, strict=True):
            logit, dx, dy, log_radius = output
            x, y, radius = balls.decode_in_window(dx, dy, log_radius, window)
            score = sigmoid(settings.spotter_weight * candidate.score + settings.verifier_weight * logit)
            x, y = min(max(x, 0.0), float(bgr.shape[1])), min(max(y, 0.0), float(bgr.shape[0]))
            verdicts.append(Verdict(Ball(x, y, radius, score), logit, crop))
        return verdicts

    def _spot(self, pictures: Array) -> list[Array]:
        """Return the ball head, and the field map if there is one."""
        return self._spotter.run(None, {"pixels": pictures})

    def _look(self, bgr: Array, outputs: Sequence[str], threshold: float | None) -> list[Array]:
        thresholds = (self.thresholds[kind] if threshold is None else threshold for kind in self._kinds)
        constants = _scene_inputs(bgr.shape[1], bgr.shape[0], *thresholds)
        return self._scene.run(outputs, {"pixels": sampling.picture(bgr), **constants})

    def _peaks(self, cells: Array, bgr: Array, glance_count: int = 0) -> list[Ball]:
        """Return what a ball head's peaks point to, with what so many glances show or else with its weak peaks."""
        settings, size = self.settings, (bgr.shape[1], bgr.shape[0])
        scale = size[0] / (cells.shape[1] * CELL), size[1] / (cells.shape[0] * CELL)
        weak = 0 if glance_count else settings.weak_peaks(cells.size // 4)
        found = balls.peaks_of(cells, scale, settings.floor, settings.candidates, weak)
        if glance_count:
            side = glances.span(size)
            corners = glances.corners_of(cells, size, side, glance_count)
            head = self._glancer.run(None, {"pixels": sampling.brighten(glances.strip(bgr, corners, side))[None]})[0]
            found += glances.candidates_of(head, corners, side, settings.floor)
        return found

    def _spot_near(self, bgr: Array, guess: Ball) -> list[Ball]:
        scale = _scale(bgr)
        reach = _SEARCH_RADII * guess.radius + _SEARCH_MARGIN * scale
        left, top, right, bottom = (max(0, int(v + side * reach)) for side in (-1, 1) for v in (guess.x, guess.y))
        if self.reach == "far" and guess.radius < _FAR_RADIUS:
            scale = min(scale, 1.0)
        return self._spot_part(bgr[top:bottom, left:right], left, top, scale)[:2]

    def _spot_part(self, part: Array, left: int, top: int, scale: float) -> list[Ball]:
        """Return the candidates in a part of a frame, seen at `scale` of its pixels to one of the picture."""
        columns, rows = (int(side / scale) // CELL * CELL for side in part.shape[1::-1])
        if not columns or not rows:
            return []
        part = part[: round(rows * scale), : round(columns * scale)]
        picture = sampling.brighten(np.ascontiguousarray(sampling.shrink(part, (columns, rows))))
        found = balls.best_distinct(self._peaks(self._spot(picture[None])[0][0], part), self.settings.candidates)
        return [ball._replace(x=ball.x + left, y=ball.y + top) for ball in found]

    def _balls(self, bgr: Array, cells: Array, threshold: float | None) -> list[Ball]:
        return self._report(self.verify(bgr, self.candidates(bgr, cells)), threshold)

    def _report(self, found: list[Ball], threshold: float | None = None) -> list[Ball]:
        lowest = self.threshold if threshold is None else threshold
        return suppress([ball for ball in found if ball.score >= lowest])


def sigmoid(logit: float) -> float:
    return 0.5 + 0.5 * math.tanh(logit / 2)


def _scale(bgr: Array) -> float:
    """Return the frame's pixels to a pixel of the spotter's picture."""
    return bgr.shape[1] / sampling.picture_size(bgr.shape[1], bgr.shape[0])[0]


@lru_cache(maxsize=64)
def _scene_inputs(width: int, height: int, *thresholds: float) -> Mapping[str, Array]:
    size = np.array([width, height], np.float32)
    logits = np.array([objects.least_logit(threshold) for threshold in thresholds], np.float32)
    return {
        "thresholds": logits,
        "size": size,
        "scale": size / np.array(sampling.picture_size(width, height), np.float32),
    }
