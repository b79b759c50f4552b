"""MTPA_Unet's transformer branch: patch embedding, TMSA and criss-cross position attention."""

import torch
from torch import Tensor, nn

from retina_networks.networks.blocks import feed_forward, pad_to_multiple, split_heads, to_grid, to_tokens


class PixelGate(nn.Module):
    """The paper's position encoding (equation 3): each value is gated by a depthwise convolution."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(width, width, 3, padding=1, groups=width)

    def forward(self, features: Tensor) -> Tensor:
        return features * torch.sigmoid(self.conv(features))


class TMSA(nn.Module):
    """Attention to a reduced grid of keys, with a 1x1 convolution across heads (equations 4 to 6)."""

    def __init__(self, width: int, heads: int, reduction: int, mlp_ratio: int) -> None:
        super().__init__()
        self.heads = heads
        self.norm = nn.LayerNorm(width)
        self.query = nn.Linear(width, width)
        self.reduce = nn.Conv2d(width, width, reduction, reduction, groups=width) if reduction > 1 else nn.Identity()
        self.key_value = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 2 * width))
        self.mix_heads = nn.Conv2d(heads, heads, 1, bias=False)
        nn.init.dirac_(self.mix_heads.weight)
        self.merge = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, width))
        self.mlp = feed_forward(width, mlp_ratio * width)

    def forward(self, features: Tensor) -> Tensor:
        rows, columns = features.shape[2], features.shape[3]
        tokens = to_tokens(features)
        normed = self.norm(tokens)
        query = split_heads(self.query(normed), self.heads)
        key, value = self.key_value(to_tokens(self.reduce(to_grid(normed, rows, columns)))).chunk(2, dim=2)
        scores = query @ split_heads(key, self.heads).transpose(2, 3) * query.shape[3] ** -0.5
        attended = self.mix_heads(scores).softmax(dim=3) @ split_heads(value, self.heads)
        tokens = tokens + self.merge(attended.transpose(1, 2).flatten(2))
        return to_grid(tokens + self.mlp(tokens), rows, columns)


class CrissCrossAttention(nn.Module):
    """Each cell attends to its row and column (equations 7 and 8); done twice, that reaches every cell."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query = nn.Linear(width, max(width // 8, 1))
        self.key = nn.Linear(width, max(width // 8, 1))
        self.value = nn.Linear(width, width)
        self.gain = nn.Parameter(torch.zeros(1))

    def forward(self, features: Tensor) -> Tensor:
        cells = features.permute(0, 2, 3, 1)
        rows = cells.shape[1]
        itself = torch.eye(rows, device=cells.device)[:, None, :] > 0  # A cell counts once, in its row.
        for _ in range(2):
            query, key, value = self.query(cells), self.key(cells), self.value(cells)
            in_column = torch.einsum("bhwc,bgwc->bhwg", query, key).masked_fill(itself, float("-inf"))
            in_row = query @ key.transpose(2, 3)
            weights = torch.cat([in_column, in_row], dim=3).softmax(dim=3)
            gathered = torch.einsum("bhwg,bgwc->bhwc", weights[..., :rows], value) + weights[..., rows:] @ value
            cells = cells + self.gain * gathered
        return cells.permute(0, 3, 1, 2)


class Windowed(nn.Module):
    """Run blocks on separate square windows, so a whole photo is attended to as its training patches were."""

    def __init__(self, blocks: nn.Module, window: int) -> None:
        super().__init__()
        self.blocks = blocks
        self.window = window

    def forward(self, features: Tensor) -> Tensor:
        size = self.window
        padded = pad_to_multiple(features, size).permute(0, 2, 3, 1)
        batch, rows, columns, width = padded.shape
        windows = padded.reshape(batch, rows // size, size, columns // size, size, width).transpose(2, 3)
        windows = self.blocks(windows.reshape(-1, size, size, width).permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        joined = windows.reshape(batch, rows // size, columns // size, size, size, width).transpose(2, 3)
        return joined.reshape(batch, rows, columns, width).permute(0, 3, 1, 2)[
            :, :, : features.shape[2], : features.shape[3]
        ]


class TransformerStage(nn.Module):
    """Embed the stage before and the image at this stage's scale, then apply the TPA blocks."""

    def __init__(
        self, *, image_channels: int, scale: int, in_width: int, width: int, stride: int, blocks: nn.Module
    ) -> None:
        super().__init__()
        self.embed_patches = nn.Sequential(
            nn.Conv2d(in_width, width, 3, stride, 1, bias=False), nn.BatchNorm2d(width), PixelGate(width)
        )
        self.embed_image = nn.Sequential(nn.AvgPool2d(scale), nn.Conv2d(image_channels, width, 3, padding=1))
        self.position = PixelGate(width)
        self.blocks = blocks

    def forward(self, previous: Tensor, image: Tensor) -> Tensor:
        return self.blocks(self.position(self.embed_patches(previous) + self.embed_image(image)))
