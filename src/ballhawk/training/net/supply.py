"""The examples that training from nothing learns from: pictures, glances and crops, all made by the workers.

Glances and crops come from the spotter's own peaks, so each worker runs a recent copy of the spotter.
"""

import io
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch

from ballhawk.net.design import Settings
from ballhawk.synthetic import Scene
from ballhawk.synthetic.chance import Rng
from ballhawk.training.net.glancing import glance_examples
from ballhawk.training.net.learning import Batch, batch_of
from ballhawk.training.net.networks import Network
from ballhawk.training.net.spotter import Example
from ballhawk.training.net.stream import MOST_AHEAD, NEW_SCENES, in_workers, lessons_of
from ballhawk.training.net.verifier import Crop, crop_batch, mine


class Delivery(NamedTuple):
    """New examples for the spotter and for the verifier."""

    pictures: Batch
    crops: Batch


def deliveries(
    render: Callable[[Rng], Scene], spotter: Network, *, scenes: int, seed: int, numbers: range, workers: int
) -> Iterator[Delivery]:
    """Yield a delivery for each of `numbers`, made of so many `scenes`, while `spotter` learns.

    Its weights are copied at fixed intervals and used one interval later, so the workers do not change the result.
    """
    copy, copies = Network(spotter.architecture).eval(), {-1: _saved(spotter)}

    @lru_cache(1)
    def loaded(weights: bytes) -> Network:
        copy.load_state_dict(torch.load(io.BytesIO(weights), "cpu", weights_only=True))
        return copy

    def deliver(task: tuple[int, bytes]) -> Delivery:
        number, weights = task
        return _delivery(render, loaded(weights), np.random.default_rng([seed, number]), scenes)

    tasks = ((number, copies[index // MOST_AHEAD - 1]) for index, number in enumerate(numbers))
    copies[0] = copies[-1]
    for index, delivery in enumerate(in_workers(deliver, tasks, workers), 1):
        yield delivery
        if index % MOST_AHEAD == 0:
            copies[index // MOST_AHEAD] = _saved(spotter)
            del copies[index // MOST_AHEAD - 2]


def _saved(network: Network) -> bytes:
    buffer = io.BytesIO()
    torch.save(network.state_dict(), buffer)
    return buffer.getvalue()


@torch.no_grad()
def _delivery(render: Callable[[Rng], Scene], spotter: Network, rng: Rng, scenes: int) -> Delivery:
    pictures: list[Example] = []
    crops: list[Crop] = []
    for _ in range(scenes // NEW_SCENES):
        lessons = lessons_of(render, rng)
        heads = spotter(batch_of([lesson.examples[0] for lesson in lessons])["pixels"], names=["balls"])["balls"]
        seen = [(lesson.scene, head) for lesson, head in zip(lessons, heads.numpy(), strict=True)]
        pictures += [*(example for lesson in lessons for example in lesson.examples), *glance_examples(rng, seen)]
        crops += [crop for scene, head in seen for crop in mine(rng, scene, head, Settings())]
    return Delivery(batch_of(pictures), crop_batch(rng, crops))
