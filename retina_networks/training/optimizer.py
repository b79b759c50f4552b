"""The shipped recipe's optimiser and schedule."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor
from torch.optim.lr_scheduler import LambdaLR


def orthogonalised(matrix: Tensor) -> Tensor:
    """Push the singular values towards 1 by Newton-Schulz steps, with the coefficients of Muon (Jordan et al.)."""
    tall = matrix.shape[0] > matrix.shape[1]
    wide = matrix.T if tall else matrix
    wide = wide / (wide.norm() + 1e-12)
    for _ in range(5):
        gram = wide @ wide.T
        wide = torch.addmm(wide, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), wide, beta=3.4445)
    return wide.T if tall else wide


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
        super().__init__(groups, lr=lr, betas=(momentum, 0.99), foreach=True)

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        group = self.param_groups[0]
        momentum = group["betas"][0]
        for parameter in group["params"]:
            if parameter.grad is None:
                continue
            state = self.state[parameter]
            if not state:
                state.update(step=torch.tensor(0.0), velocity=torch.zeros_like(parameter))
            state["velocity"].lerp_(parameter.grad, 1 - momentum)
            update = orthogonalised(parameter.grad.lerp(state["velocity"], momentum).flatten(1))
            size = 0.2 * max(update.shape) ** 0.5  # The size of AdamW's steps, so that one rate serves both.
            parameter.mul_(1 - group["lr"] * group["weight_decay"])
            parameter.add_(update.reshape(parameter.shape), alpha=-group["lr"] * size)
            parameter.grad = None  # So that AdamW passes over it.
        return super().step(closure)


def warm_up_and_decay(optimizer: torch.optim.Optimizer, steps: int) -> LambdaLR:
    """Rise quickly, then fall in a line to nothing. The length is not saved, so a resumed run may be longer."""
    warm_up = min(max(steps // 20, 1), 200)
    return LambdaLR(optimizer, lambda step: max(min((step + 1) / warm_up, (steps - step) / max(steps - warm_up, 1)), 0))
