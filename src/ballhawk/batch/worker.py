"""What runs in a worker process."""

import os
import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

import cv2

from ballhawk.batch.serial import Finding, Options, findings
from ballhawk.core import FrameError, InputError, Model
from ballhawk.detectors import from_model
from ballhawk.sources.source import Source

Outcome: TypeAlias = Finding | FrameError | InputError

_worker = threading.local()  # a Dask worker runs tasks on several threads, and a detector serves one


@dataclass(frozen=True)
class Recipe:
    """All that a worker needs besides the inputs. `threshold`, `threads` and `device` are those of `ballhawk.load`."""

    model: Model
    threshold: float | None = None
    threads: int = 1
    device: str = "cpu"
    options: Options = field(default_factory=Options)
    key: str = field(default_factory=lambda: os.urandom(8).hex())


def detect_parts(recipe: Recipe, parts: list[Source]) -> list[list[Outcome]]:
    """One task: read each part and detect. An `InputError` is the last outcome of the part that it ended."""
    if getattr(_worker, "key", None) != recipe.key:
        cv2.setNumThreads(recipe.threads)
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
        _worker.detector = from_model(
            recipe.model, threshold=recipe.threshold, threads=recipe.threads, device=recipe.device
        )
        _worker.key = recipe.key
    found = findings(_worker.detector, parts, (part.read() for part in parts), recipe.options)
    return [list(_outcomes(reading)) for reading in found]


def _outcomes(reading: Iterable[Finding | FrameError]) -> Iterator[Outcome]:
    """Leave the pixels behind, and the tracebacks that hold them."""
    try:
        for item in reading:
            yield FrameError(str(item)) if isinstance(item, FrameError) else item._replace(shot=None)
    except InputError as error:
        yield InputError(*error.args)
