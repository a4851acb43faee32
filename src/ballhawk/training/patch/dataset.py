"""What a patch model learns from: patches, their validation split, and colours. This module does not import torch."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

import numpy as np

from ballhawk.color import BALL, FIELD, ColorTable, learn_table, sample_frames
from ballhawk.core import Array, InputError, Progress, silent
from ballhawk.detectors.patch.regions import default_colors
from ballhawk.labels import Box, LabelledFrame, LabelSet
from ballhawk.labels.split import hold_out
from ballhawk.sources import read_image
from ballhawk.training.patch.cutting import cut_frame, frame_key
from ballhawk.training.patch.folders import SEPARATOR, Patches, read_patches
from ballhawk.training.patch.options import Options

log = logging.getLogger(__name__)

_COLOR_FRAMES = 300
_SPLIT_ATTEMPTS = 20


@dataclass(frozen=True)
class Dataset:
    """Patches for the classifier, and the labelled frames that give the colours and the locator."""

    patches: Patches
    held: Array
    """bool (N,), true for the validation patches."""
    frames: dict[str, LabelledFrame]
    """By `frame_key`. There are none when only patch folders were given."""
    origins: list[str]

    def learned_frames(self) -> dict[str, LabelledFrame]:
        """The frames that no validation patch came from."""
        held = {name.rpartition(SEPARATOR)[0] for name in compress(self.patches.names, self.held)}
        return {key: frame for key, frame in self.frames.items() if key not in held}


def gather(sets: Sequence[LabelSet], folders: Sequence[Path], options: Options, progress: Progress = silent) -> Dataset:
    """Cut the frames into patches or, if there are patch folders, read those instead. Both classes must be there."""
    sources = ", ".join(str(path) for path in folders or [labels.source for labels in sets]) or "the data"
    listed = [frame for labels in sets for frame in labels.frames]
    if not folders and not any(frame.boxes for frame in listed):
        raise InputError(sources, "no ball is labelled, so there is nothing to learn")
    parts = [read_patches(folder, options.grid.size, progress) for folder in folders]
    share = min(1, options.max_patches / max(1, sum(_patch_count(frame, options) for frame in listed)))
    if folders and listed:
        log.info("the classifier learns from the patch folders, and the colours and the locator from the labels")
    elif share < 1:
        log.info("keeping %.0f%% of the patches, at random; --max-patches allows more", 100 * share)
    frames: dict[str, LabelledFrame] = {}
    for done, frame in enumerate(listed, 1):
        bgr = read_image(frame.path)
        key = frame_key(frame, bgr)
        if not folders and key not in frames:
            parts.append(cut_frame(frame, bgr, options, share))
        frames.setdefault(key, frame)
        progress("Reading frames", done, len(listed))
    patches = Patches.join(parts)
    if not patches.is_ball.any():
        raise InputError(sources, "no patch shows a ball, so there is nothing to learn")
    if patches.is_ball.all():
        raise InputError(sources, "every patch shows a ball; training also needs some that do not")
    log.info("%d patches, %d of them of a ball", len(patches), patches.is_ball.sum())
    origins = [f"{_name(s.source)}: {len(s.frames)} frames. {s.description}".strip() for s in sets]
    origins += [f"{_name(folder)}: patches" for folder in folders]
    held = split(patches, options.validation, options.seed)
    if options.validation and not held.any():
        log.warning("there is too little data to hold any out for validation")
    return Dataset(patches, held, frames, origins)


def _name(path: Path) -> str:
    return (path if path.is_dir() else path.parent).resolve().name


def _patch_count(frame: LabelledFrame, options: Options) -> int:
    return len(options.grid.squares(*frame.size or (640, 480))) + options.extra * (1 + len(frame.boxes))


def split(patches: Patches, share: float, seed: int = 0) -> Array:
    """Mark the validation patches: whole recordings or, where they are too few, stretches of frames, with a ball."""
    sources = ["/".join(name.split(SEPARATOR)[:2]) for name in patches.names]
    with_ball = {source for source, is_ball in zip(sources, patches.is_ball, strict=True) if is_ball}
    stand_ins = [
        LabelledFrame(Path(), source, None, (Box(0, 0, 1, 1),) * (source in with_ball))
        for source in sorted(set(sources))
    ]
    for attempt in range(_SPLIT_ATTEMPTS):
        names = {frame.name for frame in hold_out(stand_ins, share, seed=seed + attempt)[1]}
        if names & with_ball:
            break
    held = np.array([source in names for source in sources])
    return held & (len(np.unique(patches.is_ball[~held])) == 2)


def learn_colors(frames: Sequence[LabelledFrame]) -> ColorTable:
    """Return the default white and green, widened by those of the labelled balls and of the ground around them.

    A colour that is missing loses a ball for good, while one too many only costs the time to classify a patch. So the
    default white gives up only the colours of this field.
    """
    usual = default_colors()
    frames = [frame for frame in frames if frame.boxes]
    if not frames:
        return usual
    chosen = frames[:: -(-len(frames) // _COLOR_FRAMES)]
    samples = sample_frames(((read_image(frame.path), frame.boxes) for frame in chosen), white=True)
    white, green = map(usual.cells_of, (BALL, FIELD))
    ball, field = map(learn_table(samples.ball, samples.field).cells_of, (BALL, FIELD))
    return ColorTable.from_cells({BALL: ball | (white & ~field), FIELD: green | field})
