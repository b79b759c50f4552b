"""The shipped recipe's optimiser and schedule."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.optim.lr_scheduler import LambdaLR


def orthogonalised(matrices: Sequence[Tensor]) -> list[Tensor]:
    """Push each one's singular values towards 1 by Newton-Schulz steps, with the coefficients of Muon (Jordan et al.).

    The steps act on the small Gram matrices, all of one size at once, which is far cheaper than on the kernels.
    """
    results = list(matrices)
    by_size: dict[int, list[int]] = defaultdict(list)
    for index, matrix in enumerate(matrices):
        by_size[min(matrix.shape)].append(index)
    for size, indices in by_size.items():
        wide = [matrices[index] if len(matrices[index]) == size else matrices[index].T for index in indices]
        gram = torch.stack([matrix @ matrix.T for matrix in wide])
        energy = gram.diagonal(dim1=1, dim2=2).sum(dim=1)[:, None, None] + 1e-24
        gram, total = gram / energy, None
        for remaining in reversed(range(5)):
            step = torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
            step.diagonal(dim1=1, dim2=2).add_(3.4445)
            total = step / energy.sqrt() if total is None else step @ total
            if remaining:
                gram = step @ gram @ step
        assert total is not None
        for index, factor, matrix in zip(indices, total, wide, strict=True):
            results[index] = factor @ matrix if matrix is matrices[index] else matrices[index] @ factor.T
    return results


class ConvMuon(torch.optim.AdamW):
    """Muon for kernels and matrices, AdamW for the rest.

    torch's own Muon takes no convolution kernels, and works in bfloat16, which many CPUs only emulate.
    """

    def __init__(self, params: Iterable[Tensor], lr: float, weight_decay: float, momentum: float = 0.93) -> None:
        matrices: list[Tensor] = []
        others: list[Tensor] = []
        for parameter in params:
            is_matrix = parameter.ndim > 1 and min(len(parameter), parameter[0].numel()) >= 16
            (matrices if is_matrix else others).append(parameter)
        groups = [{"params": matrices, "weight_decay": weight_decay}, {"params": others, "weight_decay": 0.0}]
        super().__init__(groups, lr=lr, betas=(momentum, 0.99), fused=True)

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        group = self.param_groups[0]
        momentum, rate = group["betas"][0], group["lr"]
        weights, directions = [], []
        for parameter in group["params"]:
            if parameter.grad is None:
                continue
            state = self.state[parameter]
            if not state:
                state.update(step=torch.tensor(0.0), velocity=torch.zeros_like(parameter))
            state["velocity"].lerp_(parameter.grad, 1 - momentum)
            # Kernels are stored with channels last, so in that order they flatten without a copy.
            weights.append(parameter.movedim(1, -1))
            directions.append(parameter.grad.lerp_(state["velocity"], momentum).movedim(1, -1).flatten(1))
            parameter.grad = None  # So that AdamW passes over it.
        for weight, update in zip(weights, orthogonalised(directions), strict=True):
            size = 0.2 * max(update.shape) ** 0.5  # The size of AdamW's steps, so that one rate serves both.
            weight.mul_(1 - rate * group["weight_decay"]).add_(update.view(weight.shape), alpha=-rate * size)
        return super().step(closure)


def warm_up_and_decay(optimizer: torch.optim.Optimizer, steps: int) -> LambdaLR:
    """Rise quickly, then fall in a line to nothing. The length is not saved, so a resumed run may be longer."""
    warm_up = min(max(steps // 20, 1), 200)
    return LambdaLR(optimizer, lambda step: max(min((step + 1) / warm_up, (steps - step) / max(steps - warm_up, 1)), 0))
