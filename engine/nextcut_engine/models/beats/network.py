"""A network that finds beats and bar starts in a spectrogram.

It follows Davies and Böck ("Temporal convolutional networks for musical audio beat tracking",
2019): a few 2D convolutions describe each frame, and dilated 1D ones compare it with the five
seconds on either side.
"""

import numpy as np
import torch
from torch import Tensor, nn

from nextcut_engine.arrays import Floats
from nextcut_engine.models.beats.inputs import BANDS, HARMONY_REACHES

_WIDTH = 32
_DILATIONS = (1, 2, 4, 8, 16, 32, 64) * 2
# A piece is read this many frames at a time, with all those around that they depend on.
_CHUNK, _CONTEXT = 3000, sum(_DILATIONS) + 3


class BeatNetwork(nn.Module):
    """Gives each frame the logits of being a beat and of starting a bar."""

    def __init__(self) -> None:
        super().__init__()
        self.frames = nn.Sequential(
            nn.Conv2d(2, 16, (3, 4), stride=(1, 2), padding=1),
            nn.ReLU(),
            nn.Conv2d(16, 16, (3, 4), stride=(1, 2), padding=1),
            nn.ReLU(),
            nn.MaxPool2d((1, 2)),
        )
        self.merge = nn.Conv2d(16 * BANDS // 8 + len(HARMONY_REACHES), _WIDTH, 1)
        self.blocks = nn.ModuleList(map(_block, _DILATIONS))
        self.head = nn.Conv2d(_WIDTH, 2, 1)

    def forward(self, levels: Tensor, harmony: Tensor) -> Tensor:
        """Maps (batch, frames, bands) and (batch, frames, reaches) to (batch, frames, 2)."""
        rises = levels.diff(dim=1, prepend=levels[:, :1])
        # With the channels last in memory, 2D convolutions are much the fastest on a CPU.
        maps = self.frames(torch.stack([levels - 1, 3 * rises], dim=3).movedim(3, 1))
        rows = torch.cat([maps.movedim(1, 3).flatten(2), harmony.to(maps.dtype)], dim=2)
        states = self.merge(rows[:, None].movedim(3, 1))
        for block in self.blocks:
            states = states + block(states)
        logits: Tensor = self.head(states).movedim(1, 3)[:, 0]
        return logits

    @torch.inference_mode()
    def predict(self, levels: Floats, harmony: Floats) -> Floats:
        """Returns the probabilities for one piece of any length, with shape (frames, 2)."""
        parts = []
        for start in range(0, len(levels), _CHUNK):
            first, end = max(0, start - _CONTEXT), start + _CHUNK + _CONTEXT
            logits = self(*(torch.from_numpy(own[None, first:end]) for own in (levels, harmony)))
            parts.append(logits[0, start - first :][:_CHUNK].sigmoid().numpy())
        return np.concatenate(parts)


def _block(dilation: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(_WIDTH, _WIDTH, (1, 3), padding=(0, dilation), dilation=(1, dilation)),
        nn.ReLU(),
        nn.Conv2d(_WIDTH, _WIDTH, 1),
    )
