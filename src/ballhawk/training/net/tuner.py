"""Quick steps on a trained model: only its last layers change, so the rest run once for each picture.

The ball and the other kinds end in layers of their own, so tuning one side leaves the other exactly as it was. Within
a side, whatever a picture has no labels for is held to what the starting weights say.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ballhawk.core import BALL, Array, Model
from ballhawk.net import design
from ballhawk.net.architecture import SHAPE, Architecture
from ballhawk.net.graphs import model_graphs
from ballhawk.net.sampling import stretch
from ballhawk.synthetic import Scene
from ballhawk.training.net.learning import DEVICE, Optimiser, batch_of, divergence, quickly, tensor
from ballhawk.training.net.networks import Network, at_cells
from ballhawk.training.net.replay import Replay
from ballhawk.training.net.spotter import logits_of, spotter_loss
from ballhawk.training.net.stream import Lesson
from ballhawk.training.net.verifier import PRIORITIES, Crop, crop_batch, mine, verifier_loss

OBJECTS = "objects"
_SPOTTER_RATE, _VERIFIER_RATE = 2.5e-3, 3e-4
_PICTURES, _CROPS, _MEMORY = 16, 40, 4000
_HOLD_LOGITS, _HOLD_SHAPES, _HOLD_MAPS = 3.0, 0.5, 30.0
_KEPT_LAYERS = 3
"""How many of the verifier's first layers stay as they are."""
_BLEND = 0.7
"""How far the result goes from the starting weights to the tuned ones."""


def side_of(kind: str) -> str:
    return BALL if kind == BALL else OBJECTS


class _Side(NamedTuple):
    """The spotter's layers and heads that serve only the ball, or only the other kinds."""

    layers: list[str]
    heads: list[str]

    @classmethod
    def of(cls, architecture: Architecture, side: str) -> "_Side":
        for_balls = [layer.name for layer in architecture.layers_for(["balls"])]
        others = [layer.name for layer in architecture.layers if layer.name not in for_balls]
        layers = for_balls[-1:] if side == BALL else others
        return cls(layers, [head.name for head in architecture.heads if head.source in layers])


class Tuner:
    """Tunes the sides of a model that serve `kinds`."""

    def __init__(self, start: Model, kinds: Collection[str], seed: int) -> None:
        self._start, self._rng = start, np.random.default_rng(seed)
        architectures = design.architectures(start)
        self._tuned, self._original = (
            {
                name: Network.dequantise(each, design.weights(start, name)).to(DEVICE)
                for name, each in architectures.items()
            }
            for _ in range(2)
        )
        spotter = self._tuned["spotter"]
        self._sides = {side: _Side.of(spotter.architecture, side) for side in sorted(set(map(side_of, kinds)))}
        layers = [name for side in self._sides.values() for name in side.layers]
        self._heads = {"balls", *(name for side in self._sides.values() for name in side.heads)}
        changing = {*layers, *(name for side in self._sides.values() for name in side.heads)}
        read = {name for layer in layers for name in spotter.blocks[layer].layer.sources}
        self._inputs = (read | {spotter.architecture.heads[0].source}) - set(layers)
        self._optimisers = [_optimiser(spotter, changing, _SPOTTER_RATE)]
        if BALL in self._sides:
            verifier = self._tuned["verifier"]
            self._optimisers.append(_optimiser(verifier, [*verifier.blocks, "balls"][_KEPT_LAYERS:], _VERIFIER_RATE))
        self._pictures, self._crops = Replay(_MEMORY, (0.7, 5)), Replay(16 * _MEMORY, PRIORITIES)
        self._settings = design.Settings(**start.settings)

    @torch.no_grad()
    def remember(self, lessons: Sequence[Lesson]) -> None:
        """Store examples, with the outputs of the unchanging layers that the tuned ones read."""
        spotter, batch = self._tuned["spotter"], batch_of([each for lesson in lessons for each in lesson.examples])
        with quickly():
            features = spotter.features(batch["pixels"].to(DEVICE), ["balls"])
            balls = spotter(features, names=["balls"])["balls"].numpy(force=True)
        self._pictures.add(batch | {name: features[name].permute(0, 2, 3, 1) for name in self._inputs})
        if BALL in self._sides:
            seen = zip(lessons, balls[:: len(lessons[0].examples)], strict=True)
            self._crops.add(crop_batch(self._rng, [c for lesson, head in seen for c in self._mine(lesson.scene, head)]))

    def _mine(self, scene: Scene, head: Array) -> list[Crop]:
        """Return a scene's crops. Where its balls are in doubt, the starting verifier gives the answers."""
        if BALL in scene.covers:
            return mine(self._rng, scene, head, self._settings)
        scene = replace(scene, balls=list(scene.doubtful), doubtful=(), covers=frozenset({BALL}))
        if not (crops := mine(self._rng, scene, head, self._settings)):
            return []
        said = self._original["verifier"](tensor(np.stack([stretch(c.pixels) for c in crops])))["balls"].flatten(1)
        chance = torch.sigmoid(said[:, :1])
        targets = torch.cat([chance, said[:, 1:], chance.expand(-1, 3)], 1).numpy(force=True)
        return [Crop(crop.pixels, target) for crop, target in zip(crops, targets, strict=True)]

    def step(self, pace: float) -> None:
        """Learn from remembered examples at `pace` times the highest rate."""
        slots, batch = self._pictures.draw(_PICTURES)
        known = {name: batch[name].permute(0, 3, 1, 2) for name in self._inputs}
        with quickly():
            outputs = self._tuned["spotter"](known, names=self._heads)
            with torch.no_grad():
                before = self._original["spotter"](known, names=self._heads)
        taught = {name: output for name, output in outputs.items() if name not in ("field", "lines")}
        if "shapes" in taught:
            taught["shapes"] = at_cells(taught["shapes"], batch["places"][..., 0])
        losses = spotter_loss(taught, batch) + _drift(outputs, before, batch["heat"])
        losses.mean().backward()
        self._pictures.rate(slots, losses)
        if self._crops:
            slots, batch = self._crops.draw(_CROPS)
            with quickly():
                said = self._tuned["verifier"](batch["pixels"])["balls"]
            losses = verifier_loss(said, batch["target"])
            losses.mean().backward()
            self._crops.rate(slots, losses)
        for optimiser in self._optimisers:
            optimiser.pace(pace)
            optimiser.step()

    @torch.no_grad()
    def finish(self) -> dict[str, dict[str, Array]]:
        """Return, for each tuned side, the arrays of the model file that it changes."""
        arrays: dict[str, Array] = {}
        samples = {"spotter": self._pictures.draw(16)[1]["pixels"]}
        if self._crops:
            samples["verifier"] = self._crops.draw(128)[1]["pixels"]
        for name, pixels in samples.items():
            for weight, original in zip(self._tuned[name].parameters(), self._original[name].parameters(), strict=True):
                weight.lerp_(original, 1 - _BLEND)
            quantised = self._tuned[name].quantise(pixels, design.weights(self._start, name))
            arrays |= {f"{name}.{part}": array for part, array in quantised.items()}

        def changed(side: str) -> dict[str, Array]:
            own = [f"spotter.{name}." for name in (*self._sides[side].layers, *self._sides[side].heads)]
            return {name: a for name, a in arrays.items() if name.startswith((*own, *["verifier."] * (side == BALL)))}

        return {side: changed(side) for side in self._sides}


def _optimiser(network: Network, changing: Collection[str], rate: float) -> Optimiser:
    """Return the optimiser of some of a network's layers and heads, and freeze the rest."""
    for name, parameter in network.named_parameters():
        parameter.requires_grad_(name.partition(".")[0] in changing)
    return Optimiser((named for named in network.named_parameters() if named[1].requires_grad), rate)


def _drift(outputs: Mapping[str, Tensor], before: Mapping[str, Tensor], heat: Tensor) -> Tensor:
    """Return how far each picture's outputs have moved from the starting weights', where it has no labels."""
    logits, old = logits_of(outputs), logits_of(before)
    moved = (outputs["balls"] - before["balls"])[..., 1:].abs().sum(3, keepdim=True)
    if "shapes" in outputs:
        moved = torch.cat([moved, (outputs["shapes"] - before["shapes"]).abs().unflatten(3, (-1, SHAPE)).sum(4)], 3)
    unlabelled, chance = (heat[:, 1, ..., : old.shape[3]].amax((1, 2)) == 0)[:, None, None], torch.sigmoid(old)
    loss = (unlabelled * (_HOLD_LOGITS * divergence(logits, old) + _HOLD_SHAPES * chance**2 * moved)).sum((1, 2, 3))
    for name in {"field", "lines"} & outputs.keys():
        loss = loss + _HOLD_MAPS * divergence(outputs[name], before[name]).mean((1, 2, 3))
    return loss


def with_arrays(model: Model, arrays: Mapping[str, Array]) -> Model:
    """Return a model with some of its arrays replaced, and its graphs built again."""
    model = replace(model, arrays=model.arrays | dict(arrays))
    return replace(model, graphs=model_graphs(model))
