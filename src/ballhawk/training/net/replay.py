"""A memory of recent examples. Rendering one costs more than learning from it, so each is used several times."""

from collections.abc import Mapping

import torch
from torch import Tensor

from ballhawk.training.net.learning import DEVICE, Batch


class Replay:
    """Keeps the newest examples on the device, and serves those that were last found hard more often than the rest.

    Args:
        capacity: how many to keep.
        priorities: the least and the most that an example's last loss counts for.
    """

    def __init__(self, capacity: int, priorities: tuple[float, float]) -> None:
        self._fields: Batch = {}
        self._range, self._added = priorities, 0
        self._priority = torch.zeros(capacity, dtype=torch.float64, device=DEVICE)

    def __len__(self) -> int:
        return min(self._added, len(self._priority))

    def add(self, batch: Mapping[str, Tensor]) -> None:
        """Store a batch of examples, which may be empty."""
        count, capacity = max(map(len, batch.values()), default=0), len(self._priority)
        slots = torch.arange(self._added, self._added + count, device=DEVICE) % capacity
        for name, values in batch.items():
            if name not in self._fields:
                self._fields[name] = values.new_empty((capacity, *values.shape[1:]), device=DEVICE)
            self._fields[name][slots] = values.to(DEVICE, non_blocking=True)
        self._priority.index_fill_(0, slots, self._range[1])
        self._added += count

    def draw(self, count: int) -> tuple[Tensor, Batch]:
        """Return the slots of `count` examples, and the examples."""
        ends = self._priority.cumsum(0)
        slots = torch.searchsorted(ends, ends[-1] * torch.rand(count, dtype=ends.dtype, device=DEVICE))
        return slots, {name: values.index_select(0, slots) for name, values in self._fields.items()}

    def rate(self, slots: Tensor, losses: Tensor) -> None:
        self._priority[slots] = losses.detach().double().clamp(*self._range)
