"""TranSegNet (Life, 2023): a CNN and transformer encoder with an unpooling decoder, for OCT layers."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from retina_networks.networks.blocks import ConvNormReLU, choose_preset, double_conv, pad_to_multiple
from retina_networks.networks.conv_vit import ConvViT


@dataclass(frozen=True, kw_only=True)
class TranSegNetPreset:
    widths: tuple[int, ...]  # The first encoder, then each encoder that pools.
    transformer_width: int
    heads: int
    mlp_width: int
    blocks: int  # 0 leaves the transformer out.
    full_resolution: bool  # False replaces the convolutions at the input's resolution with a pixel shuffle.
    skips: bool = True  # False leaves the decoders the indices alone, as in SegNet.


# Trained bundles name these, so a preset never changes: a new shape gets a new name.
PRESETS = {
    "paper": TranSegNetPreset(
        widths=(128, 128, 256, 512), transformer_width=512, heads=8, mlp_width=128, blocks=4, full_resolution=True
    ),
    "compact": TranSegNetPreset(
        widths=(24, 24, 48, 80), transformer_width=96, heads=3, mlp_width=192, blocks=2, full_resolution=False
    ),
}


@torch.jit.unused
def _is_exporting() -> bool:
    return torch.compiler.is_exporting() or torch.jit.is_tracing()


class Level(nn.Module):
    """An encoder, whatever lies deeper, and the decoder that unpools by this encoder's indices."""

    def __init__(self, outer_width: int, width: int, deeper: nn.Module, skips: bool) -> None:
        super().__init__()
        self.skips = skips
        self.encoder = double_conv(outer_width, width, width)
        self.deeper = deeper
        self.decoder = double_conv(2 * width if skips else width, width, outer_width)

    def forward(self, features: Tensor) -> Tensor:
        skip = self.encoder(features)
        if not torch.jit.is_scripting() and _is_exporting():
            unpooled = self._by_comparison(skip)
        else:
            pooled, indices = F.max_pool2d(skip, 2, return_indices=True)
            # The operator itself: the checks in F.max_unpool2d import SymPy, which takes most of a second.
            unpooled = torch.ops.aten.max_unpool2d(self.deeper(pooled).to(skip.dtype), indices, skip.shape[2:])
        return self.decoder(torch.cat([unpooled, skip], dim=1) if self.skips else unpooled)

    @torch.jit.unused
    def _by_comparison(self, skip: Tensor) -> Tensor:
        """The same, but slower, for ONNX, whose pooling indices count otherwise than torch's."""
        pooled = F.max_pool2d(skip, 2)
        remaining, corners = self.deeper(pooled), []
        for row, column in ((0, 0), (0, 1), (1, 0), (1, 1)):
            corners.append(remaining * (skip[:, :, row::2, column::2] == pooled))
            remaining = remaining - corners[-1]  # Of equal values, the first takes all.
        return F.pixel_shuffle(torch.stack(corners, dim=2).flatten(1, 2), 2)


class FullResolutionLevel(nn.Module):
    """The paper's first encoder and last decoder. A strided convolution leaves no indices to unpool by."""

    def __init__(self, in_channels: int, width: int, deeper: nn.Module) -> None:
        super().__init__()
        self.encoder = double_conv(in_channels, width, width)
        self.deeper = nn.Sequential(ConvNormReLU(width, width, stride=2), deeper, nn.Upsample(scale_factor=2.0))
        self.decoder = double_conv(2 * width, width, width)

    def forward(self, image: Tensor) -> Tensor:
        skip = self.encoder(image)
        return self.decoder(torch.cat([self.deeper(skip), skip], dim=1))


class TranSegNet(nn.Module):
    """Map (batch, in_channels, rows, columns) of any size to class logits of the same size.

    `changes` replace fields of the preset, as in `TranSegNet(preset="paper", heads=4)`.
    """

    def __init__(self, in_channels: int = 1, out_channels: int = 10, preset: str = "compact", **changes: Any) -> None:
        super().__init__()
        shape = choose_preset(PRESETS, preset, changes)
        self.stride = 2 ** len(shape.widths)
        body: nn.Module = nn.Identity()
        if shape.blocks:
            body = ConvViT(shape.widths[-1], shape.transformer_width, shape.heads, shape.mlp_width, shape.blocks)
        for outer_width, width in reversed(list(pairwise(shape.widths))):
            body = Level(outer_width, width, body, shape.skips)
        width = shape.widths[0]
        if shape.full_resolution:
            self.body = nn.Sequential(FullResolutionLevel(in_channels, width, body))
            self.head = nn.Sequential(nn.Conv2d(width, out_channels, 1))
        else:
            self.body = nn.Sequential(ConvNormReLU(in_channels, width, kernel=6, stride=2), body)
            self.head = nn.Sequential(nn.Conv2d(width, 4 * out_channels, 1), nn.PixelShuffle(2))

    def forward(self, image: Tensor) -> Tensor:
        logits = self.head(self.body(pad_to_multiple(image, self.stride)))
        return logits[:, :, : image.shape[2], : image.shape[3]]
