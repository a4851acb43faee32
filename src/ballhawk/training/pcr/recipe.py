"""From labelled frames, or from recordings that `blobs` labels, to a `pcr` model."""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ballhawk.color import sample_frames
from ballhawk.color.pixels import layout_of
from ballhawk.core import Array, Ball, BallhawkError, Frame, Model, Progress, silent
from ballhawk.detectors.blobs import BlobsDetector, preset
from ballhawk.labels import Box, LabelSet
from ballhawk.sources import check_frame, to_bgr
from ballhawk.training.blobs import MAX_FRAMES, color_model, labelled_images, provenance, train_blobs
from ballhawk.training.pcr.forms import Example, Form, Published, Windows

MAX_REAL = 856
"""The most real examples that are kept, which is as many as the paper had."""


class NoBallError(BallhawkError):
    """The frames hold no ball to learn from."""


def train_pcr(
    labels: Sequence[LabelSet] = (),
    recordings: Iterable[Frame] = (),
    *,
    teacher: Model | None = None,
    published: bool = False,
    beyond_edge: bool = False,
    components: int | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> Model:
    """Return a `pcr` model.

    Args:
        labels: labelled frames.
        recordings: frames with no labels, which the teacher labels.
        teacher: the `blobs` model whose colours are used. By default they are learned from `labels` or, with none,
            from the balls that the orange preset finds.
        published: whether to train the paper's form.
        beyond_edge: whether the default form, like the paper's, may put a cut-off ball's centre outside the frame.
        components: how many principal components the confidence is measured with.
    """
    if teacher is not None and teacher.method != "blobs":
        raise BallhawkError(f"the teacher must be a blobs model or a colour file, not a {teacher.method} model")
    colors = teacher or (train_blobs(labels, progress=progress) if labels else preset())
    form: Form = Published(components) if published else Windows(components, beyond_edge)
    lessons = _Lessons(form, BlobsDetector(colors), np.random.default_rng(seed))
    for bgr, boxes in labelled_images(labels, MAX_REAL, "sampling", progress):
        lessons.add(bgr, "bgr8", [Ball(box.x, box.y, math.sqrt(box.width * box.height) / 2, 1) for box in boxes])
    labelled = lessons.frames
    if teacher or labels:
        for frame in recordings:
            lessons.teach(frame)
    else:
        colors = color_model(sample_frames(lessons.teach_all(recordings)))
    lessons.require_ball()
    model = Model("pcr", form.threshold, colors.settings | form.settings, dict(colors.card), dict(colors.arrays))
    model.arrays["weights"] = form.fit(lessons.kept, lessons.rng).astype(np.float32)
    model.card |= provenance(labels)
    if lessons.frames > labelled:
        model.card["data"].append(f"{lessons.frames - labelled} frames model-labelled by blobs")
    model.card["training"] = (
        f"Fitted the {'published' if published else 'default'} form to synthetic images and {len(lessons.kept)} real "
        f"ones, from the {lessons.with_ball} of {lessons.frames} frames that show a ball."
    )
    return model


class _Lessons:
    """An even sample of the examples in a stream of frames of any length."""

    def __init__(self, form: Form, teacher: BlobsDetector, rng: np.random.Generator) -> None:
        self.form, self.teacher, self.rng = form, teacher, rng
        self.kept: list[Example] = []
        self.frames = self.with_ball = self._examples = 0

    def add(self, frame: Array, encoding: str, balls: Sequence[Ball]) -> None:
        self.frames += 1
        self.with_ball += bool(balls)
        pixels = frame, layout_of(frame, encoding), self.teacher.table.lookup(self.teacher.colors, encoding)
        for example in self.form.examples(pixels, balls, self.rng):
            self._examples += 1
            if len(self.kept) < MAX_REAL:
                self.kept.append(example)
            elif (place := self.rng.integers(self._examples)) < MAX_REAL:
                self.kept[place] = example

    def teach(self, frame: Frame) -> list[Ball]:
        """Add a frame with the teacher's best ball, and return that."""
        pixels, encoding = check_frame(frame.pixels, frame.encoding)
        balls = self.teacher.detect(pixels, encoding)[:1]
        self.add(pixels, encoding, balls)
        return balls

    def teach_all(self, frames: Iterable[Frame]) -> Iterator[tuple[Array, list[Box]]]:
        """Add every frame, and yield ever fewer of them as (BGR, boxes) to learn colours from."""
        for frame in frames:
            balls = self.teach(frame)
            if self.rng.random() * (self.with_ball if balls else self.frames) < MAX_FRAMES:
                yield to_bgr(frame.pixels, frame.encoding), [Box(x - r, y - r, 2 * r, 2 * r) for x, y, r, _ in balls]
        self.require_ball()

    def require_ball(self) -> None:
        if not self.kept:
            raise NoBallError(
                f"no whole ball of the expected colour is in the {self.frames} frames; "
                "label a few with 'ballhawk label', or give the colours with -m"
            )
