"""New scenes and their examples, rendered in other processes."""

import multiprocessing
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

from ballhawk.synthetic import Scene
from ballhawk.synthetic.chance import Rng
from ballhawk.training.net.learning import DEVICE
from ballhawk.training.net.spotter import Example, examples_of

Task = TypeVar("Task")
Result = TypeVar("Result")

NEW_SCENES, _EXAMPLES = 5, 3
"""How many scenes are rendered together, and the examples made of each."""
_MOST_WORKERS, _MOST_BESIDE_A_CPU, _WAITING = 15, 6, 2
MOST_AHEAD = _MOST_WORKERS * _WAITING + 2
"""How many tasks `in_workers` may have taken beyond the results that it has given."""


class Lesson(NamedTuple):
    """A scene, and the spotter's examples of it. The first shows its top left part as it is."""

    scene: Scene
    examples: list[Example]


def lessons_of(render: Callable[[Rng], Scene], rng: Rng) -> list[Lesson]:
    scenes = [render(rng) for _ in range(NEW_SCENES)]
    return [Lesson(replace(scene, field=None, lines=None), examples_of(rng, scene, _EXAMPLES)) for scene in scenes]


def lesson_stream(render: Callable[[Rng], Scene], seed: int, steps: range, workers: int) -> Iterator[list[Lesson]]:
    """Yield each step's lessons, which depend on the seed and the step alone."""
    return in_workers(lambda step: lessons_of(render, np.random.default_rng([seed, step])), steps, workers)


class _Work(Dataset[Any]):
    def __init__(self, do: Callable[[Any], Any]) -> None:
        self._do = do

    def __getitem__(self, task: Any) -> Any:
        return self._do(task)


def in_workers(do: Callable[[Task], Result], tasks: Iterable[Task], workers: int) -> Iterator[Result]:
    """Yield each task's result in order, made by `workers` other processes, or with 0 by this one."""
    workers *= sys.platform == "linux"  # they share the decoded frames by forking, which only Linux does safely
    options: dict[str, Any] = {"multiprocessing_context": "fork", "prefetch_factor": _WAITING} if workers else {}
    loader = DataLoader(
        _Work(do),
        batch_size=None,
        sampler=tasks,
        collate_fn=lambda result: result,
        num_workers=min(workers, _MOST_WORKERS),
        worker_init_fn=_end_with_parent,
        pin_memory=DEVICE == "cuda",
        **options,
    )
    yield from _one_ahead(iter(loader)) if workers else loader


def _one_ahead(stream: Iterator[Result]) -> Iterator[Result]:
    """Receive the next result while this one is learned: a pipe takes a third as long as a step to carry scenes."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, stream, None)
        while (result := coming.result()) is not None:
            coming = thread.submit(next, stream, None)
            yield result


def _end_with_parent(_: int) -> None:
    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def share_cores() -> int:
    """Return how many processes should render scenes, and leave torch the rest of its threads."""
    cores = torch.get_num_threads()
    workers = min(cores - 1, _MOST_WORKERS) if DEVICE == "cuda" else min(cores // 2, _MOST_BESIDE_A_CPU)
    torch.set_num_threads(cores - workers)
    return workers
