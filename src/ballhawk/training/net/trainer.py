"""One loop trains both networks: the spotter's mistakes on each new scene become the verifier's lessons."""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from ballhawk.core import Array, Model
from ballhawk.detectors.net.detector import Settings
from ballhawk.export.networks import network_graphs
from ballhawk.synthetic import Scene
from ballhawk.synthetic.chance import Rng
from ballhawk.training.net.networks import Network
from ballhawk.training.net.replay import Replay
from ballhawk.training.net.spotter import Picture, spotter_loss
from ballhawk.training.net.verifier import Crop, mine, verifier_loss

NEW_SCENES, PICTURES, CROPS = 4, 14, 128
"""Of each step: the scenes rendered, and the batch sizes of the spotter and the verifier."""

_CALIBRATION, _MOST_WORKERS = 128, 6


class _Scenes(Dataset[list[Scene]]):
    """Each step's new scenes, which depend on the seed and the step alone."""

    def __init__(self, render: Callable[[Rng], Scene], seed: int) -> None:
        self._render, self._seed = render, seed

    def __getitem__(self, step: int) -> list[Scene]:
        rng = np.random.default_rng([self._seed, step])
        return [self._render(rng) for _ in range(NEW_SCENES)]


def scene_stream(render: Callable[[Rng], Scene], seed: int, steps: range, workers: int) -> Iterator[list[Scene]]:
    """Yield each step's new scenes, rendered by `workers` other processes, or with 0 by this one."""
    workers *= sys.platform == "linux"  # they share the decoded frames by forking, which only Linux does safely
    options: dict[str, Any] = {"num_workers": workers, "multiprocessing_context": "fork"} if workers else {}
    yield from DataLoader(_Scenes(render, seed), None, sampler=steps, collate_fn=list, **options)


def share_cores() -> int:
    """Return how many processes should render scenes, and leave torch the rest of its threads."""
    workers = min(torch.get_num_threads() // 2, _MOST_WORKERS)
    torch.set_num_threads(torch.get_num_threads() - workers)
    return workers


class Trainer:
    """Both networks, their optimisers and their memories of examples.

    Args:
        networks: the spotter and the verifier.
        rate: the highest learning rate.
        decay: the weight decay.
        memory: how many scenes to remember, each about 0.3 MB with its crops.
    """

    def __init__(
        self, networks: Sequence[Network], settings: Settings, *, rate: float, decay: float, memory: int, seed: int
    ) -> None:
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        self.spotter, self.verifier = (network.to(self.device) for network in networks)
        self.settings, self._rate, self._rng = settings, rate, np.random.default_rng(seed)
        named = [pair for network in networks for pair in network.named_parameters()]
        matrices = [parameter for name, parameter in named if name.endswith("matrix")]
        others = [parameter for name, parameter in named if not name.endswith("matrix")]
        self._optimisers = [
            torch.optim.Muon(matrices, weight_decay=decay, momentum=0.9, ns_steps=4, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(others, weight_decay=0, fused=True),
        ]
        self._parts: list[Any] = [self.spotter, self.verifier, *self._optimisers]
        self._pictures = Replay[Picture](memory, (0.7, 3))
        self._crops = Replay[Crop](12 * memory, (0.08, 0.6))
        native = torch.cuda.is_bf16_supported if self.device == "cuda" else torch.cpu._is_avx512_bf16_supported
        self._bfloat16 = native()

    def step(self, scenes: list[Scene], pace: float) -> tuple[float, float]:
        """Learn from new scenes and remembered ones at `pace` times the highest rate. Returns the two losses."""
        rng = self._rng
        slots = self._pictures.add([Picture.of(scene) for scene in scenes])
        old = self._pictures.draw(rng, PICTURES - len(slots))
        examples = [self._pictures.items[slot].example() for slot in slots]
        examples += [self._pictures.items[slot].example(rng) for slot in old]
        cells, spotting = self._learn(self.spotter, spotter_loss, examples)
        self._pictures.rate(slots + old, spotting)

        for scene, heat_map in zip(scenes, cells, strict=False):
            self._crops.add(mine(rng, scene, heat_map, self.settings))
        verifying = np.zeros(1)
        if self._crops.items:
            slots = self._crops.draw(rng, CROPS)
            _, verifying = self._learn(self.verifier, verifier_loss, [self._crops.items[s].example(rng) for s in slots])
            self._crops.rate(slots, verifying)

        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"] = self._rate * pace
            optimiser.step()
            optimiser.zero_grad()
        return float(spotting.mean()), float(verifying.mean())

    def _learn(
        self, network: Network, loss: Callable[[Tensor, Tensor], Tensor], examples: list[tuple[Array, Array]]
    ) -> tuple[Array, Array]:
        """Find a batch's gradients, and return its outputs and the loss of each example."""
        pixels, targets = (self._batch(column) for column in zip(*examples, strict=True))
        with torch.autocast(self.device, torch.bfloat16, enabled=self._bfloat16):
            outputs = network.train()(pixels)
        losses = loss(outputs, targets)
        losses.mean().backward()
        return outputs.numpy(force=True), losses.numpy(force=True)

    def _batch(self, arrays: Sequence[Array]) -> Tensor:
        return torch.from_numpy(np.stack(arrays)).to(self.device)

    def model(self) -> Model:
        """Return the networks as they stand, quantised on remembered examples. Its threshold is yet to be chosen."""
        rng = np.random.default_rng(0)
        arrays: dict[str, Array] = {}
        for network, replay in ((self.spotter, self._pictures), (self.verifier, self._crops)):
            samples = [replay.items[slot].example(rng)[0] for slot in replay.draw(rng, _CALIBRATION)]
            arrays |= network.quantise(self._batch(samples))
        return Model("net", 0.5, asdict(self.settings), arrays=arrays, graphs=network_graphs(arrays))

    def state(self) -> list[dict[str, Any]]:
        return [part.state_dict() for part in self._parts]

    def restore(self, state: list[dict[str, Any]]) -> None:
        for part, saved in zip(self._parts, state, strict=True):
            part.load_state_dict(saved)
