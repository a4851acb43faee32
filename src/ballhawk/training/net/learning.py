"""What training from nothing and adapting have in common: the device, batches and the optimiser."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ballhawk.core import Array

Batch: TypeAlias = dict[str, Tensor]
"""Tensors by name, whose first axis counts the examples."""

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"

_MOMENTUM, _REHEARSALS = 0.9, 3
_BFLOAT16 = (
    torch.cuda.is_bf16_supported() if DEVICE == "cuda" else bool(torch.cpu.get_capabilities().get("avx512_bf16"))
)


def tensor(array: Array) -> Tensor:
    return torch.from_numpy(array).to(DEVICE)


def batch_of(examples: Sequence[NamedTuple]) -> Batch:
    """Return each field of some examples as one tensor on the CPU."""
    names = examples[0]._fields if examples else ()
    return {name: torch.from_numpy(np.stack([getattr(each, name) for each in examples])) for name in names}


def quickly() -> torch.autocast:
    """Return a context in which convolutions use bfloat16, where the hardware has it."""
    return torch.autocast(DEVICE, torch.bfloat16, enabled=_BFLOAT16)


def divergence(logits: Tensor, wanted: Tensor) -> Tensor:
    """Return the Kullback-Leibler divergence of each logit's chance from the wanted logit's."""
    return functional.softplus(logits) - functional.softplus(wanted) - torch.sigmoid(wanted) * (logits - wanted)


def repeated(work: Callable[[], None]) -> Iterator[None]:
    """Do `work` once for each item that is taken.

    On CUDA it is recorded and played back, since starting a step's many small kernels takes longer than running them.
    So `work` must keep to the device, and whatever changes between calls must be a tensor that is changed in place.
    """
    while DEVICE != "cuda":
        work()
        yield
    torch.backends.cudnn.benchmark = True
    aside, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    for _ in range(_REHEARSALS):
        torch.cuda.synchronize()
        with torch.cuda.stream(aside):
            work()
        torch.cuda.synchronize()
        yield
    with torch.cuda.graph(graph, capture_error_mode="thread_local"):
        work()
    while True:
        graph.replay()
        yield


class Muon(torch.optim.Optimizer):
    """Momentum whose matrix is made nearly orthogonal before each step, at the size of an AdamW step.

    Torch's own always computes in bfloat16, which takes longer than all the rest of a step on a CPU without it.
    """

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        kept = 1 - group["lr"] * group["decay"]
        for matrix in (matrix for matrix in group["params"] if matrix.grad is not None):
            if not (state := self.state[matrix]):
                state["mean"] = torch.zeros_like(matrix)
            direction = _orthogonal(matrix.grad.lerp(state["mean"].lerp_(matrix.grad, 1 - _MOMENTUM), _MOMENTUM))
            matrix.mul_(kept).addcmul_(direction, group["lr"], value=-0.2 * max(matrix.shape) ** 0.5)


def _orthogonal(matrix: Tensor) -> Tensor:
    """Return a matrix with its singular values brought near 1, by four Newton-Schulz steps."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-7)
    with quickly():
        for _ in range(4):
            gram = matrix @ matrix.T
            matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445)
    return matrix


class Optimiser:
    """Muon for the convolutions, and AdamW for the rest.

    Args:
        parameters: those to change, with their names.
        rate: the highest learning rate.
        decay: the weight decay of the convolutions.
    """

    def __init__(self, parameters: Iterable[tuple[str, Tensor]], rate: float, decay: float = 0) -> None:
        named = list(parameters)
        matrices = [parameter for name, parameter in named if name.endswith("matrix")]
        others = [parameter for name, parameter in named if not name.endswith("matrix")]
        self._highest, self._rate = rate, torch.tensor(rate, device=DEVICE)
        self.parts: list[Any] = [
            Muon(matrices, {"lr": self._rate, "decay": decay}),
            torch.optim.AdamW(others, self._rate, weight_decay=0, fused=True, capturable=DEVICE == "cuda"),
        ]

    def pace(self, share: float) -> None:
        """Set the rate to a share of the highest."""
        self._rate.fill_(self._highest * share)

    def step(self) -> None:
        """Follow the gradients, and clear them."""
        for part in self.parts:
            part.param_groups[0]["lr"] = self._rate  # a checkpoint brings a copy
            part.step()
            part.zero_grad()
