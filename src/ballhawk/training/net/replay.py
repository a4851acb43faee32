"""A memory of recent examples. Rendering one costs more than learning from it, so each is used several times."""

from collections.abc import Sequence
from typing import Generic, TypeVar

import numpy as np

from ballhawk.core import Array
from ballhawk.synthetic.chance import Rng

T = TypeVar("T")

_SHORTLIST = 6


class Replay(Generic[T]):
    """Keeps the newest examples, and serves the ones that were last found hard more often than the rest.

    Args:
        capacity: how many to keep.
        priorities: the least and the most that an example's last loss counts for.
    """

    def __init__(self, capacity: int, priorities: tuple[float, float]) -> None:
        self.items: list[T] = []
        self._range, self._priority, self._added = priorities, np.zeros(capacity), 0

    def add(self, items: Sequence[T]) -> list[int]:
        """Store examples and return their slots."""
        slots = []
        for item in items:
            slot = self._added % len(self._priority)
            self.items[slot : slot + 1] = [item]
            self._added += 1
            slots.append(slot)
        self._priority[slots] = self._range[1]
        return slots

    def draw(self, rng: Rng, count: int) -> list[int]:
        """Return the slots of `count` examples."""
        shortlist = rng.integers(len(self.items), size=_SHORTLIST * count)
        chances = self._priority[shortlist]
        return rng.choice(shortlist, count, replace=False, p=chances / chances.sum()).tolist()

    def rate(self, slots: list[int], losses: Array) -> None:
        self._priority[slots] = np.clip(losses, *self._range)
