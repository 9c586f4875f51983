"""One training loop for both networks, which carries on from its checkpoint."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

Batch = tuple[np.ndarray, ...]
Batches = Callable[[np.random.Generator], Iterator[Batch]]

_log = logging.getLogger(__name__)
_WARM_UP, _SAVE_EVERY = 150, 100  # steps
_RATE, _DECAY, _MOMENTUM = 4e-3, 0.1, 0.93


class Muon(torch.optim.Optimizer):
    """Momentum whose step for each layer is made orthogonal (Jordan and others, 2024).

    PyTorch's own takes only matrices, and most of these weights belong to convolutions.
    """

    def __init__(self, weights: list[Tensor]) -> None:
        super().__init__(weights, {"lr": _RATE})

    @torch.no_grad()
    def step(self) -> None:
        (group,) = self.param_groups
        for weight in group["params"]:
            momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
            momentum.lerp_(weight.grad, 1 - _MOMENTUM)
            step = _orthogonal(weight.grad.lerp(momentum, _MOMENTUM).flatten(1))
            size = 0.2 * max(step.shape) ** 0.5  # as large as Adam's steps
            weight.mul_(1 - group["lr"] * _DECAY)
            weight.add_(step.reshape(weight.shape), alpha=-group["lr"] * size)


def _orthogonal(matrix: Tensor) -> Tensor:
    """Newton-Schulz iterations, which bring every singular value near to 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    x = (matrix / (matrix.norm() + 1e-12)).bfloat16()
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x


@dataclass
class _Stream(IterableDataset):
    batches: Batches
    seed: int

    def __iter__(self) -> Iterator[Batch]:
        return self.batches(np.random.default_rng([self.seed, get_worker_info().id]))


def fit(
    task: nn.Module,
    batches: Batches,
    steps: int,
    checkpoint: Path,
    workers: int,
    paces: tuple[float, float] = (1.0, 1.0),
) -> None:
    """Minimise `task(*batch, progress)`, on a GPU if there is one.

    `paces` scale the learning rate of the large layers, and that of all other weights.
    """
    device = "cuda" if torch.cuda.is_available() else "cpu"
    task.to(device, memory_format=torch.channels_last).train()
    layers = [each for each in task.parameters() if each.ndim == 4 and min(each.shape[:2]) > 8]
    rest = [each for each in task.parameters() if not any(each is layer for layer in layers)]
    optimisers = [Muon(layers), torch.optim.AdamW(rest, _RATE, (0.9, 0.99), weight_decay=0.02)]
    parts, done = [task, *optimisers], 0
    if checkpoint.exists():
        done, states = torch.load(checkpoint, device)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    losses = []
    loader = DataLoader(
        _Stream(batches, steps + done), None, num_workers=workers, prefetch_factor=16
    )
    for step, batch in zip(range(done + 1, steps + 1), loader, strict=False):
        rate = _RATE * min(step / _WARM_UP, 1, 0.01 + (1 - step / steps) / 0.6)
        with torch.autocast(device, torch.bfloat16):
            loss = task(*(each.to(device) for each in batch), step / steps)
        loss.backward()
        for optimiser, pace in zip(optimisers, paces, strict=True):
            optimiser.param_groups[0]["lr"] = pace * rate
            optimiser.step()
            optimiser.zero_grad()
        losses.append(loss.item())
        if step % _SAVE_EVERY == 0 or step == steps:
            torch.save(
                (step, [part.state_dict() for part in parts]), checkpoint.with_suffix(".new")
            )
            checkpoint.with_suffix(".new").replace(checkpoint)
            _log.info("%s: step %d of %d, loss %.3f", checkpoint.stem, step, steps, np.mean(losses))
            losses.clear()
    task.cpu().eval()
