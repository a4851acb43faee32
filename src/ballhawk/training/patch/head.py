"""Training the last layers on bottlenecks: softmax cross-entropy, Adam and batches of 128."""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ballhawk.core import Array, Progress, silent
from ballhawk.training.patch.options import Options

BATCH = 128
_REPORTS = 10


class Confusion(NamedTuple):
    """Patches by their label and by the classifier's answer."""

    true_ball: int
    missed_ball: int
    false_ball: int
    true_noball: int

    @classmethod
    def of(cls, is_ball: Array, said_ball: Array) -> "Confusion":
        """Compare two boolean arrays."""
        return cls(*np.bincount(2 * ~is_ball + ~said_ball, minlength=4).tolist())

    @property
    def accuracy(self) -> float:
        return (self.true_ball + self.true_noball) / sum(self)


def batches(is_ball: Array, imbalance: str, rng: np.random.Generator) -> Iterator[Array]:
    """Yield batches of indices for ever, drawn as the imbalance strategy says."""
    rare, common = sorted((np.flatnonzero(is_ball), np.flatnonzero(~is_ball)), key=len)
    if imbalance == "balanced":
        return map(np.concatenate, zip(*(_epochs(side, BATCH // 2, rng) for side in (rare, common)), strict=True))
    if imbalance == "undersample":
        common = rng.choice(common, len(rare), replace=False)
    elif imbalance == "oversample":
        rare = np.resize(rng.permutation(rare), len(common))
    return _epochs(np.concatenate([rare, common]), BATCH, rng)


def _epochs(pool: Array, size: int, rng: np.random.Generator) -> Iterator[Array]:
    queue = pool[:0]
    while True:
        while len(queue) < size:
            queue = np.concatenate([queue, rng.permutation(pool)])
        yield queue[:size]
        queue = queue[size:]


def class_weights(is_ball: Array, imbalance: str) -> Tensor | None:
    """The loss's weights of no-ball and ball, which make the two classes count equally."""
    return (
        torch.tensor(0.5 / np.array([1 - is_ball.mean(), is_ball.mean()])).float()
        if imbalance == "class-weights"
        else None
    )


@torch.no_grad()
def logits_of(head: nn.Module, bottlenecks: Tensor) -> Tensor:
    """Return the (N, 2) logits of a head that is not learning."""
    head.eval()
    return torch.cat([head(batch.float()) for batch in bottlenecks.split(4 * BATCH)])


def fit_head(
    head: nn.Module,
    bottlenecks: Tensor,
    is_ball: Array,
    held: Array,
    rate: float,
    options: Options,
    progress: Progress = silent,
) -> Confusion | None:
    """Train a head in place on the patches that are not `held`, and return how it does on those that are."""
    labels, learned = torch.from_numpy(is_ball).long(), np.flatnonzero(~held)
    held_bottlenecks, confusion = bottlenecks[held], None
    weights = class_weights(is_ball[learned], options.imbalance)
    drawn = batches(is_ball[learned], options.imbalance, np.random.default_rng(options.seed))
    optimiser = torch.optim.Adam(head.parameters(), rate, fused=True)
    with ExitStack() as stack:
        writer = None
        if options.logs is not None:
            from torch.utils.tensorboard import SummaryWriter

            writer = stack.enter_context(SummaryWriter(str(options.logs)))

        def log(part: str, step: int, loss: Tensor, logits: Tensor, truth: Tensor) -> None:
            if writer is not None:
                writer.add_scalar(f"loss/{part}", loss.item(), step)
                writer.add_scalar(f"accuracy/{part}", (logits.argmax(1) == truth).float().mean().item(), step)

        for step in range(1, options.steps + 1):
            batch = torch.from_numpy(learned[next(drawn)])
            logits = head.train()(bottlenecks.index_select(0, batch).float())
            loss = nn.functional.cross_entropy(logits, labels[batch], weights)
            descend(optimiser, loss, rate, step / (options.steps + 1))
            if step % 10 == 1:
                log("training", step, loss, logits, labels[batch])
            if held.any() and (step == options.steps or (writer and step % -(-options.steps // _REPORTS) == 0)):
                logits = logits_of(head, held_bottlenecks)
                log("validation", step, nn.functional.cross_entropy(logits, labels[held]), logits, labels[held])
                confusion = Confusion.of(is_ball[held], logits.argmax(1).bool().numpy())
            progress("Training the classifier", step, options.steps)
    return confusion


def descend(optimiser: torch.optim.Optimizer, loss: Tensor, rate: float, done: float) -> None:
    """Take one step. The learning rate rises over the first tenth of training, and then falls to zero."""
    optimiser.param_groups[0]["lr"] = rate * min(10 * done, (1 - done) / 0.9)
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
