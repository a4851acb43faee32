"""The two places where tasks run: local processes, and a Dask cluster."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from typing import Any, NamedTuple

from ballhawk.batch.worker import Outcome, Recipe, detect_parts
from ballhawk.core import BallhawkError, InputError
from ballhawk.sources.source import Source

_CONNECT_SECONDS = 5
_log = logging.getLogger(__name__)
_recipe: Recipe


class Pool(NamedTuple):
    submit: Callable[[list[Source]], Any]
    """Start `detect_parts`, and return its future."""
    workers: int


@contextmanager
def local_pool(recipe: Recipe, jobs: int) -> Iterator[Pool]:
    """Yield `jobs` fresh processes, which end with the block, whatever they are doing."""
    others = set(multiprocessing.active_children())
    executor = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _start_worker, (recipe,))

    def submit(parts: list[Source]) -> Any:
        with _interrupts_held():
            return executor.submit(_local_task, parts)

    try:
        yield Pool(submit, jobs)
    except BrokenProcessPool as error:
        raise BallhawkError("a worker process died, perhaps for lack of memory; try fewer --jobs") from error
    finally:
        for worker in set(multiprocessing.active_children()) - others:
            worker.terminate()
        executor.shutdown()


@contextmanager
def cluster_pool(recipe: Recipe, address: str) -> Iterator[Pool]:
    """Yield the workers of a running Dask scheduler, which gives the tasks of a lost worker to the others."""
    from distributed import Client, KilledWorker

    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(address, f"no Dask scheduler answers ({error})") from error
    with client:
        workers = sum(client.nthreads().values())
        if not workers:
            _log.info("%s has no workers yet; waiting for one", address)
        # As a task's result the model travels once, and unlike scattered data it outlives its worker.
        shared = client.submit(_identity, recipe, key=f"recipe-{recipe.key}")
        try:
            yield Pool(lambda parts: client.submit(detect_parts, shared, parts, pure=False), max(workers, 1))
        except (KilledWorker, CancelledError, ModuleNotFoundError) as error:
            raise InputError(address, f"the cluster could not finish: {error}") from error


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """A process started in this block never sees Ctrl-C, so only its parent answers it."""
    mask = getattr(signal, "pthread_sigmask", lambda *_: ())  # absent on Windows
    before = mask(getattr(signal, "SIG_BLOCK", 0), {signal.SIGINT})
    try:
        yield
    finally:
        mask(getattr(signal, "SIG_SETMASK", 0), before)


def _start_worker(recipe: Recipe) -> None:
    global _recipe
    _recipe = recipe
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _local_task(parts: list[Source]) -> list[list[Outcome]]:
    return detect_parts(_recipe, parts)


def _identity(recipe: Recipe) -> Recipe:
    return recipe
