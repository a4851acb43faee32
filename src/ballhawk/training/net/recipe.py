"""Training `net` from nothing: the recipe behind the bundled model."""

import hashlib
import io
import logging
import math
import pickle
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import cv2
import torch

from ballhawk.core import InputError, Model, Progress, silent, write_atomic
from ballhawk.detectors.net.detector import Settings
from ballhawk.export.architecture import NETWORKS
from ballhawk.labels import LabelledFrame, LabelSet
from ballhawk.labels.split import hold_out
from ballhawk.synthetic import Renderer
from ballhawk.training.net.data import FALSE_ALARM_COST, describe, examine, photos_of, require_balls
from ballhawk.training.net.networks import Network
from ballhawk.training.net.spotter import SCENE_SIZE
from ballhawk.training.net.trainer import NEW_SCENES, Trainer, scene_stream

STEPS = 52_000
LIMITS = [
    "Balls under 10 px across in a 640x480 frame, or more than half hidden, are often missed.",
    "It reports at most 6 balls in a frame, and does not know which one is in play.",
    "It has no notion of the pitch's edge: a spare ball on a shelf is a ball.",
]

_RATE, _DECAY, _WARM_UP, _COOL_DOWN = 3e-3, 0.05, 100, 0.7
_HELD_OUT, _CHECKPOINT_SECONDS = 0.1, 60

log = logging.getLogger(__name__)


def train_net(
    labelsets: Sequence[LabelSet],
    *,
    loose: Sequence[LabelSet] = (),
    steps: int = STEPS,
    seed: int = 0,
    workers: int = 1,
    checkpoint: Path | None = None,
    progress: Progress = silent,
) -> Model:
    """Return a model learned from labelled frames and rendered scenes. It uses CUDA where there is one.

    Args:
        labelsets: real frames. About a tenth of each set, by recording, is kept for choosing the threshold.
        loose: more real frames, whose boxes give a ball's place but not its size.
        steps: how long to train.
        seed: decides the split, the starting weights and every scene.
        workers: processes that render scenes. They do not change the result.
        checkpoint: a file that is written every minute, and from which an interrupted run goes on.
        progress: told of each step.
    """
    everything = [*labelsets, *loose]
    require_balls(everything)
    learned, held = _split(everything, len(labelsets), seed)
    renderer = Renderer(photos_of(learned, kept=3000), cast=min(2500, steps))
    torch.manual_seed(seed)
    cv2.setNumThreads(1)
    networks = [Network(name) for name in NETWORKS]
    trainer = Trainer(networks, Settings(), rate=_RATE, decay=_DECAY, memory=10_000, seed=seed)
    run = hashlib.sha256(repr([steps, seed, [(f.name, f.boxes, rough) for f, rough in learned]]).encode()).hexdigest()
    first = _resume(trainer, checkpoint, run) if checkpoint and checkpoint.exists() else 0

    saved = time.monotonic()
    stream = scene_stream(partial(renderer.scene, size=SCENE_SIZE), seed, range(first, steps), workers)
    for step, scenes in enumerate(stream, first):
        if checkpoint and time.monotonic() - saved > _CHECKPOINT_SECONDS:
            buffer = io.BytesIO()
            torch.save({"run": run, "step": step, "state": trainer.state()}, buffer)
            write_atomic(checkpoint, buffer.getvalue())
            saved = time.monotonic()
        trainer.step(scenes, min((step - first + 1) / _WARM_UP, 1, (1 - step / steps) / _COOL_DOWN))
        progress("training", step + 1, steps)

    model = trainer.model()
    model.threshold, evidence = _choose_threshold(model, held)
    model.card = {
        "data": [*map(describe, everything), f"{steps * NEW_SCENES} scenes from ballhawk's renderer."],
        "training": [f"{steps} steps, seed {seed}.", evidence],
        "limits": LIMITS,
    }
    return model


def _choose_threshold(model: Model, held: Sequence[LabelledFrame]) -> tuple[float, str]:
    """Return the threshold, and a line for the card on how it was chosen."""
    matches = examine(model, held)
    threshold = round(matches.best_threshold(false_alarm_cost=FALSE_ALARM_COST) or model.threshold, 3)
    tpr, fdr = matches.rates(threshold)
    return threshold, (
        f"The threshold makes the fewest errors, a false alarm counting as {FALSE_ALARM_COST} misses, on {len(held)} "
        f"held-out frames and their darkened, blurred, tinted and halved copies: TPR {tpr:.3f}, FDR {fdr:.3f}."
    )


def _split(
    labelsets: Sequence[LabelSet], tight: int, seed: int
) -> tuple[list[tuple[LabelledFrame, bool]], list[LabelledFrame]]:
    """Return (frame, loose) pairs to learn from, with those of small sets repeated, and the held-out frames.

    Blocks of a recording are held out only if no set can spare a whole one.
    """
    with_balls = [labels.frames for labels in labelsets if any(frame.boxes for frame in labels.frames)]
    splits = [hold_out(frames, max(_HELD_OUT, 1 / len(frames)), seed=seed) for frames in with_balls]
    unseen = [
        (rest, part) for rest, part in splits if {f.recording for f in rest}.isdisjoint(f.recording for f in part)
    ]
    held = [frame for _, part in unseen for frame in part] or [frame for _, part in splits for frame in part]
    if not held:
        raise InputError(labelsets[0].source, "has too few frames to hold any out")
    largest, kept_back = max(len(labels.frames) for labels in labelsets), set(held)
    learned: list[tuple[LabelledFrame, bool]] = []
    for index, labels in enumerate(labelsets):
        repeats = round(math.sqrt(largest / max(len(labels.frames), 1)))
        learned += [(frame, index >= tight) for frame in labels.frames if frame not in kept_back] * repeats
    return learned, held


def _resume(trainer: Trainer, checkpoint: Path, run: str) -> int:
    """Load a checkpoint and return its step. The memory of examples starts empty, so the rate warms up again."""
    try:
        saved = torch.load(checkpoint, trainer.device, weights_only=True)
        if saved["run"] != run:
            raise InputError(checkpoint, "is from other data, steps or seed; delete it or choose another output")
        trainer.restore(saved["state"])
    except (RuntimeError, LookupError, EOFError, ValueError, pickle.UnpicklingError) as error:
        raise InputError(checkpoint, "is not a usable checkpoint; delete it to start again") from error
    log.info("resuming from step %d", saved["step"])
    return saved["step"]
