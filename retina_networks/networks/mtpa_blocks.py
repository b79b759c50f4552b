"""MTPA_Unet's convolutional blocks."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from retina_networks.networks.blocks import ConvNormReLU, double_conv


class FeatureExtraction(nn.Module):
    """FE: reduce, fuse a convolution with a transposed one, expand, and add the input."""

    def __init__(self, width: int) -> None:
        super().__init__()
        narrow = 8 * -(-width // 16)  # Half, in the multiples of 8 that CPU kernels work in.
        self.reduce = ConvNormReLU(width, narrow, kernel=1)
        self.conv = nn.Conv2d(narrow, narrow, 3, padding=1)
        self.transposed = nn.ConvTranspose2d(narrow, narrow, 3, padding=1, bias=False)
        self.expand = ConvNormReLU(narrow, width, kernel=1)

    def forward(self, features: Tensor) -> Tensor:
        # At stride 1 a transposed convolution is a plain one with its kernel turned, so one pass gives their sum.
        kernel = self.conv.weight + self.transposed.weight.transpose(0, 1).flip(2, 3)
        fused = F.conv2d(self.reduce(features), kernel, self.conv.bias, padding=1)
        return features + self.expand(F.relu(fused, inplace=True))


def downsampling(in_width: int, width: int, convolutions: int) -> nn.Sequential:
    """DS: pooling, then convolutions with batch norm and ReLU."""
    return nn.Sequential(
        nn.AvgPool2d(2), *(ConvNormReLU(width if index else in_width, width) for index in range(convolutions))
    )


class MultiScalePooling(nn.Module):
    """Pool at four sizes, and join each as one more channel, as CE-Net does."""

    def __init__(self, in_width: int, width: int) -> None:
        super().__init__()
        self.sizes = [2, 3, 5, 6]
        self.squeezes = nn.ModuleList(nn.Conv2d(in_width, 1, 1) for _ in self.sizes)
        self.merge = ConvNormReLU(in_width + len(self.sizes), width, kernel=1)

    def forward(self, features: Tensor) -> Tensor:
        joined = [features]
        for index, squeeze in enumerate(self.squeezes):
            size = self.sizes[index]
            pooled = squeeze(F.max_pool2d(features, size, ceil_mode=True))
            spread = F.interpolate(pooled, scale_factor=float(size))
            joined.append(spread[:, :, : features.shape[2], : features.shape[3]].to(features.dtype))
        return self.merge(torch.cat(joined, dim=1).contiguous(memory_format=torch.channels_last))


class Decoder(nn.Module):
    """Upsample, add the encoder's features, and refine them round a residual connection."""

    def __init__(self, deeper_width: int, width: int) -> None:
        super().__init__()
        self.upsample = nn.Sequential(nn.Conv2d(deeper_width, width, 1), nn.Upsample(scale_factor=2.0))
        self.refine = double_conv(width, width, width)

    def forward(self, deeper: Tensor, skip: Tensor) -> Tensor:
        joined = self.upsample(deeper) + skip
        return joined + self.refine(joined)
