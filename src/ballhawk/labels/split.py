"""Holding frames out of training without leaking their near-duplicates into it."""

import random
from collections import defaultdict
from collections.abc import Sequence

from ballhawk.labels.labelset import LabelledFrame

_BLOCKS = 10


def hold_out(
    frames: Sequence[LabelledFrame], share: float, *, seed: int = 0
) -> tuple[list[LabelledFrame], list[LabelledFrame]]:
    """Split frames into (training, held out), with about `share` of them held out.

    Whole recordings are held out where they add up to about that share and hold a ball; otherwise contiguous blocks.
    """
    recordings = defaultdict(list)
    for frame in frames:
        recordings[frame.recording].append(frame)
    wanted = share * len(frames)
    held = _pick(list(recordings.values()), wanted, seed)
    if len(held) < wanted / 2 or not any(frame.boxes for frame in held):
        ordered = [frame for recording in recordings.values() for frame in recording]
        length = max(1, int(min(len(ordered) / _BLOCKS, wanted)))
        held = _pick([ordered[start : start + length] for start in range(0, len(ordered), length)], wanted, seed)
    chosen = set(held)
    return [frame for frame in frames if frame not in chosen], [frame for frame in frames if frame in chosen]


def _pick(groups: list[list[LabelledFrame]], wanted: float, seed: int) -> list[LabelledFrame]:
    """Take groups at random, up to about `wanted` frames, and always leave a ball to learn from."""
    random.Random(seed).shuffle(groups)
    left = sum(len(frame.boxes) for group in groups for frame in group)
    held: list[LabelledFrame] = []
    for group in groups:
        balls = sum(len(frame.boxes) for frame in group)
        if len(held) < wanted and len(held) + len(group) <= 1.5 * wanted and (not balls or balls < left):
            held += group
            left -= balls
    return held
