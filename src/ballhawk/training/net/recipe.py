"""Training `net` from nothing: the recipe behind the bundled model."""

import hashlib
import io
import logging
import math
import pickle
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import torch

from ballhawk.core import KINDS, InputError, Model, Progress, silent, write_atomic
from ballhawk.labels import LabelledFrame, LabelSet
from ballhawk.net.design import MOST_BALLS
from ballhawk.synthetic import Renderer
from ballhawk.training.net import meshes
from ballhawk.training.net.data import describe, figures_of, merged, photos_of
from ballhawk.training.net.learning import DEVICE
from ballhawk.training.net.spotter import SCENE_SIZE
from ballhawk.training.net.supply import deliveries
from ballhawk.training.net.thresholds import with_thresholds
from ballhawk.training.net.trainer import LOAD, Trainer

STEPS = 67_000
LIMITS = [
    "Balls under 10 px across in a 640x480 frame, or more than half hidden, are often missed.",
    f"It reports at most {MOST_BALLS} balls in a frame. A spare ball on a shelf is a ball, though not on the field.",
    "Far crossings, and posts against a white wall, are often missed. People are found least reliably.",
]

_WARM_UP, _COOL_DOWN, _AVERAGING = 100, 0.6, 0.006
_BLOCK, _HELD_OUT_EVERY = 4, 14
_MESH_FIGURES, _DRAWN_FIGURES = 4080, 1500
_COLLAGES, _REAL_SHARE = 0.15, 0.34
_CHECKPOINT_SECONDS = 60

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Material:
    """The real frames that a model learns from."""

    labelled: Sequence[LabelSet]
    """A frame teaches the kinds that it covers. Where sets label the same kind in one image, the last one counts."""
    loose: Sequence[LabelSet] = ()
    """Frames whose boxes give a ball's place but not its size, and a post's neighbourhood but not its foot."""
    cutouts: Sequence[LabelSet] = ()
    """Polygons around robots and people, which are pasted into scenes."""
    skipped: Collection[str] = ()
    """The names of folders whose frames are left out altogether."""

    def split(self) -> tuple[list[LabelledFrame], list[LabelledFrame]]:
        """Return the frames to learn from, and a few short runs of frames to choose the thresholds on."""
        frames = [f for f in merged([*self.loose, *self.labelled]) if f.path.parent.name not in self.skipped]
        held = {f for index, f in enumerate(frames) if index // _BLOCK % _HELD_OUT_EVERY == 1 and not f.mask}
        if not any(frame.boxes for frame in held):
            sources = ", ".join(str(labels.source) for labels in (*self.labelled, *self.loose))
            raise InputError(sources, "too few labelled frames have a ball, so none can be held out")
        return [frame for frame in frames if frame not in held], [frame for frame in frames if frame in held]


def train_net(
    material: Material,
    *,
    steps: int = STEPS,
    seed: int = 0,
    workers: int = 1,
    with_meshes: bool = True,
    checkpoint: Path | None = None,
    progress: Progress = silent,
) -> Model:
    """Return a model of every kind, learned from labelled frames and rendered scenes. It uses CUDA where there is one.

    Args:
        material: the real frames.
        steps: how long to train.
        seed: decides the starting weights and every scene.
        workers: processes that render scenes. They do not change the result.
        with_meshes: whether to render robots from meshes, which needs the `meshes` extra.
        checkpoint: a file that is written every minute. An interrupted run goes on from it, with any `steps`.
        progress: told of each step.
    """
    learned, held = material.split()
    cv2.setNumThreads(1)
    figures = figures_of(material.cutouts)
    if with_meshes:
        progress("drawing robots", 0, None)
        figures += meshes.mesh_figures(min(_MESH_FIGURES, steps), seed)
    photos = photos_of(learned, [frame for labels in material.loose for frame in labels.frames], kept=3000)
    photos = [photo for photo, frame in zip(photos, learned, strict=True) for _ in range(_worth(frame))]
    renderer = Renderer(
        photos, cast=min(_DRAWN_FIGURES, steps), figures=figures, collages=_COLLAGES, real_share=_REAL_SHARE
    )

    torch.manual_seed(seed)
    trainer = Trainer(LOAD, _AVERAGING * steps)
    run = hashlib.sha256(repr([seed, DEVICE, [frame.path.name for frame in learned]]).encode()).hexdigest()
    first = min(_resume(trainer, checkpoint, run), steps - 1) if checkpoint and checkpoint.exists() else 0

    saved = time.monotonic()
    numbers = range(first // LOAD.steps, math.ceil(steps / LOAD.steps))
    render = partial(renderer.scene, size=SCENE_SIZE)
    supply = deliveries(render, trainer.pupil.spotter, scenes=LOAD.scenes, seed=seed, numbers=numbers, workers=workers)
    for step in range(first, steps):
        if step == first or step % LOAD.steps == 0:
            trainer.remember(next(supply))
        if checkpoint and time.monotonic() - saved > _CHECKPOINT_SECONDS:
            buffer = io.BytesIO()
            torch.save({"run": run, "step": step, "state": trainer.state()}, buffer)
            write_atomic(checkpoint, buffer.getvalue())
            saved = time.monotonic()
        trainer.step(min((step - first + 1) / _WARM_UP, 1, (1 - step / steps) / _COOL_DOWN))
        progress("training", step + 1, steps)

    model, evidence = with_thresholds(trainer.model(), held)
    sets = *material.labelled, *material.loose, *material.cutouts
    skipped = [f"Left out: {', '.join(material.skipped)}."] if material.skipped else []
    scenes = steps * LOAD.scenes // LOAD.steps
    model.card = {
        "data": [
            *map(describe, sets),
            *skipped,
            f"{scenes} scenes from ballhawk's renderer.",
        ],
        "training": [f"{steps} steps of {LOAD.pictures} pictures, seed {seed}.", *evidence],
        "limits": LIMITS,
        "credits": meshes.CREDITS if with_meshes else [],
    }
    return model


def _worth(frame: LabelledFrame) -> int:
    """Return how often a frame is shown, for each time that the least telling one is."""
    has_a_far_ball = any(box.side < 30 for box in frame.boxes)
    return 1 + has_a_far_ball + 3 * (frame.covers >= set(KINDS)) + 6 * bool(frame.mask)


def _resume(trainer: Trainer, checkpoint: Path, run: str) -> int:
    """Load a checkpoint and return its step. The memory of examples starts empty, so the rate warms up again."""
    try:
        saved = torch.load(checkpoint, DEVICE, weights_only=True)
        if saved["run"] != run:
            raise InputError(
                checkpoint, "is from other frames, another seed or another device; delete it or choose another output"
            )
        trainer.restore(saved["state"])
    except (RuntimeError, LookupError, EOFError, ValueError, pickle.UnpicklingError) as error:
        raise InputError(checkpoint, "is not a usable checkpoint; delete it to start again") from error
    log.info("resuming from step %d", saved["step"])
    return saved["step"]
