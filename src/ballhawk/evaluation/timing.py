"""Timing a call from a decoded frame to balls."""

import platform
import re
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

_Item = TypeVar("_Item")
_Value = TypeVar("_Value")


class Latency(NamedTuple):
    """Wall-clock milliseconds."""

    median: float
    p99: float

    @classmethod
    def of(cls, seconds: Sequence[float]) -> "Latency":
        return cls(*map(float, np.percentile(seconds, [50, 99]) * 1e3))


def timed(
    call: Callable[[_Item], _Value], items: Iterable[_Item], clock: Callable[[], float] = time.perf_counter
) -> tuple[list[_Value], list[float]]:
    """Return what `call` gives for each item, and the seconds that each call took."""
    values, seconds = [], []
    for item in items:
        start = clock()
        values.append(call(item))
        seconds.append(clock() - start)
    return values, seconds


def time_calls(call: Callable[[_Item], object], items: Sequence[_Item], seconds: float) -> list[float]:
    """After one untimed round, time calls on each item in turn until `seconds` have passed."""
    timed(call, items)
    times: list[float] = []
    deadline = time.perf_counter() + seconds
    while not times or time.perf_counter() < deadline:
        times += timed(call, [items[len(times) % len(items)]])[1]
    return times


def cpu_name() -> str:
    """The processor's model, or else its architecture."""
    listing = Path("/proc/cpuinfo")
    named = re.search(r"^model name\s*: (.+)", listing.read_text(), re.MULTILINE) if listing.exists() else None
    return named[1] if named else platform.machine()
