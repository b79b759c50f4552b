"""TranSegNet's transformer: convolutional Q/K/V, a class token and no position encoding."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from retina_networks.networks.blocks import feed_forward, split_heads, to_grid, to_tokens


class ConvAttentionBlock(nn.Module):
    """One transformer layer on (batch, 1 + rows * columns, width), the class token first."""

    def __init__(self, width: int, heads: int, mlp_width: int) -> None:
        super().__init__()
        self.heads = heads
        self.norm = nn.LayerNorm(width)
        # One group a head: the paper projects each head's share of the features on its own.
        self.projections = nn.ModuleList(nn.Conv2d(width, width, 3, padding=1, groups=heads) for _ in "qkv")
        self.merge = nn.Linear(width, width)
        self.mlp = feed_forward(width, mlp_width)

    def forward(self, tokens: Tensor, rows: int, columns: int) -> Tensor:
        normed = self.norm(tokens)
        class_token, grid = normed[:, :1], to_grid(normed[:, 1:], rows, columns)
        projected = []
        for projection in self.projections:
            cells = to_tokens(projection(grid))
            projected.append(split_heads(torch.cat([class_token.to(cells.dtype), cells], dim=1), self.heads))
        attended = F.scaled_dot_product_attention(projected[0], projected[1], projected[2])
        tokens = tokens + self.merge(attended.transpose(1, 2).flatten(2))
        return tokens + self.mlp(tokens)


class ConvViT(nn.Module):
    """Map (batch, channels, rows, columns) to the same shape, with one token for each cell."""

    def __init__(self, channels: int, width: int, heads: int, mlp_width: int, blocks: int) -> None:
        super().__init__()
        self.embed = nn.Linear(channels, width)
        self.class_token = nn.Parameter(torch.zeros(1, 1, width))
        self.blocks = nn.ModuleList(ConvAttentionBlock(width, heads, mlp_width) for _ in range(blocks))
        self.norm = nn.LayerNorm(width)
        self.unembed = nn.Identity() if width == channels else nn.Linear(width, channels)

    def forward(self, features: Tensor) -> Tensor:
        rows, columns = features.shape[2], features.shape[3]
        cells = self.embed(to_tokens(features))
        tokens = torch.cat([self.class_token.expand(cells.shape[0], -1, -1).to(cells.dtype), cells], dim=1)
        for block in self.blocks:
            tokens = block(tokens, rows, columns)
        return to_grid(self.unembed(self.norm(tokens[:, 1:])), rows, columns)
