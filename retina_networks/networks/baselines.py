"""The networks that the papers compare themselves with. Unlike its neighbours, this module imports MONAI."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
from monai.networks.blocks.pos_embed_utils import build_sincos_position_embedding
from monai.networks.nets import AttentionUnet, BasicUNet, BasicUNetPlusPlus
from monai.networks.nets.attentionunet import AttentionLayer
from torch import Tensor, nn
from torch.nn import functional as F

from retina_networks.networks.blocks import double_conv, pad_to_multiple, to_grid, to_tokens


def _encoders(in_channels: int, widths: Sequence[int]) -> nn.ModuleList:
    return nn.ModuleList(
        nn.Sequential(nn.MaxPool2d(2) if stage else nn.Identity(), double_conv(before, width, width))
        for stage, (before, width) in enumerate(pairwise((in_channels, *widths)))
    )


def _stages(encoders: nn.ModuleList, features: Tensor) -> list[Tensor]:
    return [features := encoder(features) for encoder in encoders]


def _doubled(features: Tensor, times: int = 1) -> Tensor:
    return F.interpolate(features, scale_factor=2**times, mode="bilinear")


class FCN(nn.Module):
    """Class scores of the three coarsest stages, summed and enlarged. MONAI's needs torchvision's ResNet-50."""

    def __init__(self, in_channels: int, out_channels: int, widths: Sequence[int]) -> None:
        super().__init__()
        self.encoders = _encoders(in_channels, widths)
        self.scorers = nn.ModuleList(nn.Conv2d(width, out_channels, 1) for width in widths[-3:])

    def forward(self, image: Tensor) -> Tensor:
        stages = _stages(self.encoders, image)
        fine, middle, coarse = (scorer(stage) for scorer, stage in zip(self.scorers, stages[-3:], strict=True))
        return _doubled(fine + _doubled(middle + _doubled(coarse)), len(stages) - 3)


class TransUNet(nn.Module):
    """A CNN, a plain ViT with position encoding, and a decoder that interpolates and joins the skips."""

    def __init__(self, in_channels: int, out_channels: int, widths: Sequence[int]) -> None:
        super().__init__()
        self.encoders = _encoders(in_channels, widths)
        options: dict[str, Any] = {"dropout": 0.0, "activation": "gelu", "batch_first": True, "norm_first": True}
        self.blocks = nn.Sequential(
            *(nn.TransformerEncoderLayer(widths[-1], 4, 4 * widths[-1], **options) for _ in range(4))
        )
        self.decoders = nn.ModuleList(
            double_conv(deeper + width, width, width) for deeper, width in pairwise(widths[::-1])
        )
        self.head = nn.Conv2d(widths[0], out_channels, 1)

    def forward(self, image: Tensor) -> Tensor:
        *skips, features = _stages(self.encoders, image)
        _, width, rows, columns = features.shape
        position = build_sincos_position_embedding([rows, columns], width, 2).to(features.device)
        features = to_grid(self.blocks(to_tokens(features) + position), rows, columns)
        for decoder in self.decoders:
            features = decoder(torch.cat([_doubled(features), skips.pop()], dim=1))
        return self.head(features)


def attention_unet(in_channels: int, out_channels: int, widths: Sequence[int]) -> nn.Module:
    """MONAI's, with batch norm throughout. Its instance norm would blow up a patch with no vessel until some showed."""
    network = AttentionUnet(2, in_channels, out_channels, widths, (2, 2, 2, 2))
    for layer in network.modules():
        if isinstance(layer, AttentionLayer):
            layer.set_submodule("merge.adn.N", nn.BatchNorm2d(layer.merge.out_channels))
    return network


class Baseline(nn.Module):
    """One of `fcn`, `unet`, `unet++`, `attention_unet` and `transunet`, of five stages, for images of any size.

    SegNet is `TranSegNet(blocks=0, skips=False)`.
    """

    def __init__(self, kind: str, in_channels: int, out_channels: int, widths: Sequence[int]) -> None:
        super().__init__()
        common = {"features": (*widths, widths[0]), "norm": "batch", "act": "relu"}
        builders = {
            "fcn": lambda: FCN(in_channels, out_channels, widths),
            "unet": lambda: BasicUNet(2, in_channels, out_channels, **common),  # type: ignore[arg-type]
            "unet++": lambda: BasicUNetPlusPlus(2, in_channels, out_channels, **common),  # type: ignore[arg-type]
            "attention_unet": lambda: attention_unet(in_channels, out_channels, widths),
            "transunet": lambda: TransUNet(in_channels, out_channels, widths),
        }
        if kind not in builders:
            raise ValueError(f"There is no baseline {kind!r}. Choose from: {', '.join(builders)}.")
        self.network = builders[kind]()

    def forward(self, image: Tensor) -> Tensor:
        logits = self.network(pad_to_multiple(image, 16))
        return (logits[0] if isinstance(logits, list) else logits)[:, :, : image.shape[2], : image.shape[3]]
