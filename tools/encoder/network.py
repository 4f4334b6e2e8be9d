"""The network of the encoder `learnt-2`: from a sheet to a response for each bit.

A bit is its response's sign, and is trusted where the response is further than 1 from zero.
"""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

PLANES = 3
WIDTH = 32  # channels
MARGIN = 24  # columns that are repeated at each end, so that the ring closes
WAVELENGTHS = (12, 7.5, 18)  # columns, of the Gabor filters that it starts from


def gabor(wavelength):
    y, x = np.mgrid[-4:5, -16:17]
    envelope = np.exp(-np.square(x / (0.45 * wavelength)) / 2 - y * y / 2)
    return envelope * np.sin(2 * np.pi * x / wavelength)


def gaussian_matrix(size, sigma, *, wraps):
    gaps = (torch.arange(size)[:, None] - torch.arange(size)).abs().float()
    if wraps:
        gaps = torch.minimum(gaps, size - gaps)
    weights = torch.exp(-((gaps / sigma) ** 2) / 2)
    # Weights so small that their products would be denormal make a processor crawl.
    return weights * (weights > 1e-4) / weights.sum(1, keepdim=True)


def soft_limit(values, limit):
    return limit * values * torch.rsqrt(limit * limit + values * values)


class Block(nn.Module):
    def __init__(self, dilation):
        super().__init__()
        self.conv = nn.Conv2d(WIDTH, WIDTH, 3, padding=dilation, dilation=dilation)
        self.conv.weight.data *= 0.5

    def forward(self, features):
        return features + self.conv(functional.relu(features))


class RingContext(nn.Module):
    """Tell each row what all rows hold on average: a printed lens is alike all the way round."""

    def __init__(self, rows=16):
        super().__init__()
        self.squeeze = nn.Conv1d(WIDTH, 8, 1)
        self.across_rows = nn.Linear(8 * rows, 4 * rows)
        self.expand = nn.Conv1d(8 + 4, WIDTH, 1)
        self.expand.weight.data *= 0.1

    def forward(self, features):
        rows = self.squeeze(functional.relu(features).mean(-1))
        whole = self.across_rows(rows.flatten(1)).unflatten(1, (4, -1))
        return features + self.expand(functional.relu(torch.cat([rows, whole], 1)))[..., None]


class EncoderNetwork(nn.Module):
    """Linear filters, a learnt correction of them, and a learnt gate that says what to trust."""

    def __init__(self, rows=32, columns=256):
        super().__init__()
        self.register_buffer("down", gaussian_matrix(rows, 2.5, wraps=False), persistent=False)
        self.register_buffer("around", gaussian_matrix(columns, 7, wraps=True), persistent=False)
        self.register_buffer("depth", torch.linspace(-1, 1, rows)[:, None], persistent=False)
        start = np.array([gabor(wavelength)[:, 6:-6] for wavelength in WAVELENGTHS], np.float32)
        start = torch.tensor(start)
        self.filters = nn.Parameter(0.9 * start / start.flatten(1).norm(dim=1)[:, None, None])
        self.stem = nn.Conv2d(4, WIDTH, (4, 6), stride=2, padding=(1, 2))
        self.blocks = nn.Sequential(
            Block((1, 1)), Block((1, 2)), Block((2, 1)), RingContext(), Block((1, 3)), Block((2, 1))
        )
        self.head = nn.Conv2d(WIDTH, 2 * 2 * PLANES, 1)
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)

    def local_mean(self, values):
        return self.down @ values @ self.around

    def forward(self, sheets):
        """(batch, texture and cover, rows, columns) to (batch, planes, rows / 2, columns)."""
        texture, cover = sheets[:, 0], sheets[:, 1]
        clear = (10 * cover - 8).clamp(0, 1)
        weight = self.local_mean(clear) + 1e-3
        detail = (texture - self.local_mean(texture * clear) / weight) * clear
        strength = self.local_mean(detail.abs()) / weight
        relief = soft_limit(detail / (strength + 0.003), 3)
        contrast = soft_limit(detail / 0.03, 6)
        inputs = torch.stack([relief, contrast, clear, self.depth.expand_as(clear)], 1)
        inputs = torch.cat([inputs[..., -MARGIN:], inputs, inputs[..., :MARGIN]], -1)

        with torch.autocast("cpu", torch.bfloat16, enabled=self.training):
            features = self.blocks(self.stem(inputs.contiguous(memory_format=torch.channels_last)))
            learnt = self.head(functional.relu(features))
        # Each of the hidden columns answers for two of the sheet's.
        learnt = learnt.float().unflatten(1, (2 * PLANES, 2)).permute(0, 1, 3, 4, 2).flatten(3)
        correction, gate = learnt[..., MARGIN:-MARGIN].chunk(2, 1)

        strips = functional.pad(inputs[:, 0], (0, 0, 4, 4))
        strips = strips[:, :-1] + strips[:, 1:]
        # Each filter's rows, as channels of one convolution around the ring.
        strips = torch.stack([strips[:, row : row + 32 : 2] for row in range(9)], 1)
        linear = functional.conv2d(strips, self.filters[:, :, None])
        edge = MARGIN - self.filters.shape[-1] // 2
        response = linear[..., edge:-edge] + 4 * correction
        # No bit may lean one way for everybody.
        response = response - response @ self.around
        shows = (clear[:, None, 0::2] + clear[:, None, 1::2]) / 2
        return response * torch.sigmoid(2 * gate) * 2 * shows
