"""The output layer: every listed word's vector and prior, whole or as a random shortlist."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from shem.nn.layers import wide_linear

SHORTLIST_SIZE = 640


class Choices(NamedTuple):
    """The K classes that a slot's softmax runs over, in rising order."""

    classes: Tensor  # [K]
    vectors: Tensor  # [K, output width]
    bias: Tensor  # [K]

    def logits(self, queries: Tensor) -> Tensor:
        return wide_linear(queries, self.vectors, self.bias).float()

    def padded(self, spare: int) -> "Choices":
        """With so many more logits, all zero."""
        return Choices(*(torch.cat([part, part.new_zeros(spare, *part.shape[1:])]) for part in self))


def inclusion_probabilities(counts: Tensor, size: int) -> Tensor:
    """Chances that grow with the count, none above one, and that sum to `size` if there are that many."""
    weights = counts.double() ** 0.75
    chances = torch.ones_like(weights) if size >= len(counts) else weights * size / weights.sum()
    while (chances > 1).any():
        certain = chances >= 1
        chances = (weights * (size - certain.sum()) / weights[~certain].sum()).where(~certain, 1.0)
    return chances


class WordList(nn.Module):
    """One slot's classes. A class's logit is its log-frequency plus a learned product."""

    log_frequency: Tensor
    inclusion: Tensor

    def __init__(self, counts: list[int], word_width: int, output_width: int) -> None:
        super().__init__()
        smoothed = torch.tensor(counts) + 0.5
        self.register_buffer("log_frequency", (smoothed / smoothed.sum()).log(), persistent=False)
        self.register_buffer("inclusion", inclusion_probabilities(smoothed, SHORTLIST_SIZE), persistent=False)
        self.output = nn.Linear(word_width, output_width, bias=False)

    def classes(self, noise: torch.Generator | None) -> tuple[Tensor, Tensor]:
        """Every class and its bias; with `noise`, a sample weighted to estimate their sum without bias."""
        size, device = len(self.inclusion), self.inclusion.device
        if noise is None:
            return torch.arange(size, device=device), self.log_frequency
        marks = torch.arange(min(size, SHORTLIST_SIZE), device=device, dtype=torch.float64)
        marks += torch.rand((), generator=noise, device=device)
        classes = torch.searchsorted(self.inclusion.cumsum(0), marks, right=True).clamp(max=size - 1)
        return classes, self.log_frequency[classes] - self.inclusion[classes].log().float()
