"""A spotter and a verifier that learn together, from labels and perhaps from a wider pair."""

import copy
import math
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ballhawk.core import OBJECT_KINDS, Model
from ballhawk.net.architecture import Architecture, Layer
from ballhawk.net.design import Settings
from ballhawk.net.graphs import model_graphs
from ballhawk.training.net.learning import DEVICE, Batch, Optimiser, quickly
from ballhawk.training.net.networks import Network
from ballhawk.training.net.spotter import spotter_imitation, spotter_loss
from ballhawk.training.net.verifier import verifier_imitation, verifier_loss

_RATE, _DECAY = 3e-3, 0.05
_LABEL_SHARE = 0.5
"""How much the labels count for beside a teacher."""
_WIDER, _CHANNEL_STEP = 2.5, 32


class Answers(NamedTuple):
    """What a learner said of a batch, and each example's loss against its labels."""

    heads: Batch
    verdicts: Tensor
    picture_losses: Tensor
    crop_losses: Tensor


def widened(architecture: Architecture) -> Architecture:
    """Return a teacher's: much wider, and with each 3x3 layer that keeps its size doubled."""
    layers = []
    for layer in architecture.layers:
        layer = layer._replace(channels=_CHANNEL_STEP * math.ceil(_WIDER * layer.channels / _CHANNEL_STEP))
        if (layer.kernel, layer.stride, layer.padding) == (3, 1, 1):
            layers.append(Layer(f"before_{layer.name}", layer.source, layer.channels))
            layer = layer._replace(source=layers[-1].name)
        layers.append(layer)
    return replace(architecture, layers=tuple(layers))


class Learner:
    """Both networks, a running mean of their weights, and their optimiser."""

    def __init__(self, architectures: Mapping[str, Architecture]) -> None:
        self.spotter, self._verifier = Network(architectures["spotter"]), Network(architectures["verifier"])
        self._networks = torch.nn.ModuleDict({"spotter": self.spotter, "verifier": self._verifier}).to(DEVICE)
        self._averaged = copy.deepcopy(self._networks)
        self.optimiser = Optimiser(self._networks.named_parameters(), _RATE, _DECAY)
        self.parts: list[Any] = [self._networks, self._averaged, *self.optimiser.parts]
        """What a checkpoint holds."""

    def learn(self, pictures: Batch, crops: Batch, taught: Answers | None = None) -> Answers:
        """Take a step towards the labels, and towards a teacher's answers to the same examples if there are any."""
        with quickly():
            heads = self.spotter(pictures["pixels"], pictures["places"][..., 0])
            verdicts = self._verifier(crops["pixels"])["balls"]
        spotting, verifying = spotter_loss(heads, pictures), verifier_loss(verdicts, crops["target"])
        loss = spotting.mean() + verifying.mean()
        if taught:
            imitation = spotter_imitation(heads, taught.heads), verifier_imitation(verdicts, taught.verdicts)
            loss = _LABEL_SHARE * loss + sum(each.mean() for each in imitation)
        loss.backward()
        self.optimiser.step()
        heads = {name: head.detach() for name, head in heads.items()}
        return Answers(heads, verdicts.detach(), spotting.detach(), verifying.detach())

    @torch.no_grad()
    def average(self, share: float) -> None:
        """Move the running mean a share of the way to the present weights."""
        for mean, now in zip(self._averaged.state_dict().values(), self._networks.state_dict().values(), strict=True):
            if mean.is_floating_point():
                mean.lerp_(now, share)

    def model(self, samples: Batch) -> Model:
        """Return the averaged networks, each quantised on its `samples`. The thresholds are yet to be chosen."""
        model = Model("net", 0.5, asdict(Settings()))
        model.thresholds = dict.fromkeys(OBJECT_KINDS, 0.5)
        for name, network in self._averaged.items():
            assert isinstance(network, Network)
            model.arrays |= {f"{name}.{part}": array for part, array in network.quantise(samples[name]).items()}
            model.networks[name] = network.architecture.as_json()
        return replace(model, graphs=model_graphs(model))
