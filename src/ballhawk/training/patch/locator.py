"""Training the locator, which turns a square that shows a ball into the ball's centre and radius."""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from ballhawk.core import Array, Progress, silent
from ballhawk.detectors.patch.grid import around, cut
from ballhawk.detectors.patch.merging import LOCATOR_RADII, LOCATOR_SIZE
from ballhawk.labels import Box
from ballhawk.synthetic import Scene
from ballhawk.training.patch.backbones import Standardise, convolution
from ballhawk.training.patch.cutting import from_afar, tint
from ballhawk.training.patch.graphs import export
from ballhawk.training.patch.head import descend

_CELLS = LOCATOR_SIZE // 4
_BATCH = 48
_VIEWS_PER_STEP = 10
_MAX_VIEWS = 40_000
_RATE = 8e-3


class _Network(nn.Module):
    """Every cell of a coarse map votes for a circle, in units of the square's side, and the surest cell wins."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            Standardise(LOCATOR_SIZE),
            *convolution(3, 16, 3, 2),
            *convolution(16, 16, 3, 2),
            *convolution(16, 32, 3),
            *convolution(32, 16, 3, dilation=2),
            *convolution(16, 16, 3, dilation=3),
            nn.Conv2d(16, 4, 1),
        )
        steps = (torch.arange(_CELLS) + 0.5) / _CELLS
        self.centres = torch.stack(torch.meshgrid(steps, steps, indexing="xy")).flatten(1)

    def votes(self, patches: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return logits (N, cells), centres (N, 2, cells) and log radii (N, cells)."""
        maps = self.layers(patches).flatten(2)
        return maps[:, 0], self.centres + maps[:, 1:3] / 8, maps[:, 3] - 1.5

    def forward(self, patches: Tensor) -> Tensor:
        logits, centres, log_radii = self.votes(patches)
        circles = torch.cat([centres, log_radii[:, None].clamp(-4, 1).exp()], 1)
        return (circles * (logits == logits.amax(1, keepdim=True)).float().mul(1e3).softmax(1)[:, None]).sum(2)


def fit_locator(
    groups: Sequence[tuple[Iterable[Scene], int]], steps: int, seed: int, progress: Progress = silent
) -> bytes:
    """Return the ONNX graph of a locator. It learns equally from each group of (scenes, the balls in them)."""
    rng = np.random.default_rng(seed)
    count = min(steps * _VIEWS_PER_STEP, _MAX_VIEWS) / len(groups)
    parts = [part for scenes, balls in groups for scene in scenes for part in _views(scene, count / balls, rng)]
    images, circles = (torch.from_numpy(np.concatenate(arrays)) for arrays in zip(*parts, strict=True))
    torch.manual_seed(seed)
    network = _Network().to(memory_format=torch.channels_last)
    optimiser = torch.optim.Adam(network.parameters(), _RATE, fused=True)
    for step in range(1, steps + 1):
        batch = torch.randint(len(images), (_BATCH,))
        patches, truth = images[batch], circles[batch].float()
        if step % 2:
            patches, truth[:, 0] = patches.flip(2), 1 - truth[:, 0]
        if step % 4 > 2:
            patches, truth = patches.transpose(1, 2).contiguous(), truth[:, [1, 0, 2]]
        logits, centres, log_radii = network.votes(patches)
        radius = truth[:, 2:]
        distances = (network.centres - truth[:, :2, None]).square().sum(1)
        near = (-distances / (2 * (0.3 * radius).clamp(min=0.5 / _CELLS) ** 2)).softmax(1)
        errors = (centres - truth[:, :2, None]).abs().sum(1) / radius + 2 * (log_radii - radius.log()).abs()
        loss = nn.functional.cross_entropy(logits, near) + (near * errors).sum(1).mean()
        descend(optimiser, loss, _RATE, step / (steps + 1))
        progress("Training the locator", step, steps)
    return export(network, images[:1], "patches", "circles")


def _views(scene: Scene, count: float, rng: np.random.Generator) -> Iterator[tuple[Array, Array]]:
    """Cut about `count` squares that show each ball, from a part of it to a speck, and give its circle in each."""
    each = math.ceil(count / 4)
    for ball, box in enumerate(scene.boxes):
        small, boxes = from_afar(scene.image, scene.boxes, ball, rng)
        yield _views_of(scene.image, box, 3 * each, rng)
        yield _views_of(small, boxes[ball], each, rng)


def _views_of(bgr: Array, box: Box, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
    radius, close = box.side / 2, rng.random(count) < 0.4
    side = radius * np.where(close, LOCATOR_RADII * 2 ** rng.normal(0.1, 0.4, count), 2 ** rng.uniform(0, 3.8, count))
    offsets = rng.uniform(-1, 1, (count, 2)) * np.where(close, radius, np.maximum(side * 0.45, radius))[:, None]
    squares = around(np.c_[[box.x, box.y] - offsets, side], 1)
    return tint(cut(bgr, squares, LOCATOR_SIZE)), np.c_[0.5 + offsets / side[:, None], radius / side]
