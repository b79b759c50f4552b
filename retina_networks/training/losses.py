"""Losses that leave unlabelled pixels out."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from retina_networks.classes import FLUID, NOT_LABELLED


class LabelledOnly(nn.Module):
    """Call a MONAI loss on the labelled pixels alone, gathered into (1, channels, pixels)."""

    def __init__(self, loss: nn.Module) -> None:
        super().__init__()
        self.loss = loss

    def forward(self, logits: Tensor, label: Tensor) -> Tensor:
        classes = label[:, 0].flatten()
        labelled = torch.nonzero(classes != NOT_LABELLED)[:, 0]
        if not len(labelled):
            return logits.sum() * 0
        gathered = logits.transpose(0, 1).flatten(1).index_select(1, labelled)
        return self.loss(gathered[None], classes[labelled][None, None])


class LayersUnderFluid(nn.Module):
    """Add to a loss the layer that graders traced through each fluid pixel, the label's second channel.

    It ranks the nine other logits of those pixels, so boundaries carry on through a cyst.
    """

    def __init__(self, loss: nn.Module, weight: float) -> None:
        super().__init__()
        self.loss = loss
        self.weight = weight

    def forward(self, logits: Tensor, label: Tensor) -> Tensor:
        hidden = (label[:, 0] == FLUID) & (label[:, 1] != NOT_LABELLED)
        errors = F.cross_entropy(logits.movedim(1, -1)[hidden][:, :FLUID], label[:, 1][hidden].long(), reduction="sum")
        return self.loss(logits, label) + self.weight * errors / hidden.numel()
