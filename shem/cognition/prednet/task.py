"""Synthetic clips: a camera drifts over a texture, while discs move across it."""

from collections.abc import Iterator

import torch
from torch import Tensor
from torch.nn import functional

from shem.cognition.sequences import Padded

KINDS = ("none", "soft", "hard")
_DISCS, _GRAIN = 3, 8


class Worlds:
    """Each has its own colours. Lengths are in pixels, and a world is three views wide."""

    def __init__(self, count: int, side: int) -> None:
        self._side = side
        cells = 3 * side // _GRAIN
        pattern = torch.randn(count, 1, cells, cells) + 0.5 * torch.randn(count, 3, cells, cells)
        tint = 0.2 + 0.6 * torch.rand(count, 3, 1, 1)
        self._texture = (tint + (0.05 + 0.15 * torch.rand(count, 1, 1, 1)) * pattern).clamp(0, 1)
        self._colours = torch.rand(count, _DISCS, 3)

    def shot(self, length: int) -> Tensor:
        """[B, T, side, side, 3], from a new place."""
        count, side, times = len(self._colours), self._side, torch.arange(length)[:, None, None, None]

        def path(reach: float, speed: float) -> Tensor:
            start, velocity = 2 * torch.rand(2, count, 1, 1, 1, 2) - 1
            return reach * start + speed * velocity * (times - length / 2)

        pixels = torch.stack(torch.meshgrid([torch.arange(side) - side / 2] * 2, indexing="xy"), -1)
        places = (pixels + path(side / 2, 1.5)).flatten(1, 2) / (1.5 * side)
        frames = functional.grid_sample(self._texture, places, padding_mode="reflection", align_corners=False)
        frames = frames.permute(0, 2, 3, 1).unflatten(1, (length, side))
        for colour in self._colours.unbind(1):
            covered = (side / 10 - (pixels - path(side / 2, 1.0)).norm(dim=-1, keepdim=True)).clamp(0, 1)
            frames = frames.lerp(colour[:, None, None, None], covered)
        return frames.clamp(0, 1)


def uncut(size: int, length: int, side: int) -> Iterator[Padded]:
    while True:
        yield Padded(Worlds(size, side).shot(length), torch.ones(size, length, dtype=torch.bool))


def clips(kind: str, count: int, length: int, side: int) -> Tensor:
    """Halfway, a soft cut moves the camera in the same world, and a hard one changes the world."""
    worlds = Worlds(count, side)
    if kind == "none":
        return worlds.shot(length)
    after = worlds if kind == "soft" else Worlds(count, side)
    return torch.cat([worlds.shot(length // 2), after.shot(length - length // 2)], 1)
