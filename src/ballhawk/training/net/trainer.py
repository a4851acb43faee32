"""One loop trains both networks: the spotter's peaks in each new scene give glances and the verifier's crops."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import torch

from ballhawk.core import OBJECT_KINDS, Model
from ballhawk.net.design import Settings
from ballhawk.net.graphs import model_graphs
from ballhawk.training.net.glancing import glance_examples
from ballhawk.training.net.learning import DEVICE, Optimiser, Practice, learn, quickly, tensor
from ballhawk.training.net.networks import Network
from ballhawk.training.net.replay import Replay
from ballhawk.training.net.spotter import Example, spotter_loss
from ballhawk.training.net.stream import Lesson

PICTURES, CROPS = 14, 96
"""The batch sizes of the spotter and the verifier."""

_CALIBRATION, _AVERAGE_EVERY = 128, 10


class Trainer:
    """Both networks, their optimisers and their memories of examples.

    Args:
        networks: the spotter and the verifier, by name.
        settings: the constants of the model.
        rate: the highest learning rate.
        decay: the weight decay.
        memory: how many pictures to remember, each about 0.25 MB with its crops.
        averaging: over about how many of the last steps the resulting weights are averaged.
        seed: decides which examples are replayed.
    """

    def __init__(
        self,
        networks: Mapping[str, Network],
        settings: Settings,
        *,
        rate: float,
        decay: float,
        memory: int,
        averaging: float,
        seed: int,
    ) -> None:
        self.networks = torch.nn.ModuleDict(networks).to(DEVICE)
        self._spotter, self._verifier = networks["spotter"], networks["verifier"]
        self._averaged, self._averaging = copy.deepcopy(self.networks), averaging
        self._optimiser = Optimiser(self.networks.named_parameters(), rate, decay)
        self._parts: list[Any] = [self.networks, self._averaged, *self._optimiser.parts]
        self._pictures, self._practice = Replay[Example](memory, (2, 12)), Practice(settings, 8 * memory)
        self.settings, self._rng, self._steps = settings, np.random.default_rng(seed), 0

    def step(self, lessons: Sequence[Lesson], pace: float) -> tuple[float, float]:
        """Learn from new scenes and remembered ones at `pace` times the highest rate. Returns the two losses."""
        rng = self._rng
        self._pictures.add([example for lesson in lessons for example in lesson.examples[1:]])
        slots = self._pictures.draw(rng, PICTURES - len(lessons))
        batch = Example.batch([lesson.examples[0] for lesson in lessons] + [self._pictures.items[s] for s in slots])
        targets = {name: tensor(array) for name, array in batch._asdict().items()}
        with quickly():
            outputs = self._spotter(targets["pixels"], targets["places"][:, 0])
        spotting = learn(spotter_loss(outputs, targets))
        self._pictures.rate(slots, spotting[len(lessons) :])

        seen = list(zip((lesson.scene for lesson in lessons), outputs["balls"].numpy(force=True), strict=False))
        self._pictures.add(glance_examples(rng, seen))
        for scene, cells in seen:
            self._practice.add(rng, scene, cells)
        verifying = self._practice.learn(rng, self._verifier, CROPS)

        self._optimiser.step(pace)
        self._steps += 1
        if self._steps % _AVERAGE_EVERY == 0:
            self._average()
        return float(spotting.mean()), verifying

    @torch.no_grad()
    def _average(self) -> None:
        share = min(_AVERAGE_EVERY / max(self._averaging, 1), 1)
        for mean, now in zip(self._averaged.state_dict().values(), self.networks.state_dict().values(), strict=True):
            if mean.is_floating_point():
                mean.lerp_(now, share)

    def model(self) -> Model:
        """Return the averaged networks, quantised on remembered examples. Its thresholds are yet to be chosen."""
        self._average()
        rng = np.random.default_rng(0)
        pictures = [self._pictures.items[slot].pixels for slot in self._pictures.draw(rng, _CALIBRATION)]
        samples = {"spotter": tensor(np.stack(pictures)), "verifier": self._practice.draw(rng, 4 * _CALIBRATION)[1]}
        model = Model("net", 0.5, asdict(self.settings))
        for name, network in self._averaged.items():
            assert isinstance(network, Network)
            arrays = network.quantise(samples[name])
            model.arrays |= {f"{name}.{part}": array for part, array in arrays.items()}
            model.networks[name] = network.architecture.as_json()
            if network.architecture.head("kinds"):
                model.thresholds = dict.fromkeys(OBJECT_KINDS, 0.5)
        return replace(model, graphs=model_graphs(model))

    def state(self) -> list[dict[str, Any]]:
        return [part.state_dict() for part in self._parts]

    def restore(self, state: list[dict[str, Any]]) -> None:
        for part, saved in zip(self._parts, state, strict=True):
            part.load_state_dict(saved)
