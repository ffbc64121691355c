"""Small parts that the rest are made of."""

from collections.abc import Sequence
from functools import cache
from typing import Any, TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional

IMPOSSIBLE = -1e4
"""A masked logit. Being finite, it leaves a row that is all masked without NaNs."""

_ROWS_WORTH_CONVOLVING = 128
Tensors = TypeVar("Tensors", bound=tuple[Tensor, ...])


def select(tensors: Tensors, index: Any) -> Tensors:
    """Index every field of a named tuple alike."""
    return type(tensors)(*(tensor[index] for tensor in tensors))


def pick(values: Tensor, index: Tensor) -> Tensor:
    """One entry from each row: [..., N] and [...] give [...]."""
    return values.gather(-1, index[..., None]).squeeze(-1)


@cache
def constant(values: tuple[float, ...], device: torch.device) -> Tensor:
    """Made once, since every copy to a GPU makes the host wait for it."""
    with torch.inference_mode(False):
        return torch.tensor(values, device=device)


def neighbours(values: Tensor, offsets: Sequence[int]) -> Tensor:
    """[B, T, ...] to [B, T, len(offsets), ...]: the values at those distances, zero past the ends."""
    length = values.shape[1]
    places = torch.arange(length, device=values.device)[:, None] + constant((*offsets,), values.device)
    places = places.where((places >= 0) & (places < length), length)
    padded = torch.cat([values, torch.zeros_like(values[:, :1])], dim=1)
    return padded.index_select(1, places.flatten()).unflatten(1, places.shape)


def wide_linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`linear`, made faster for the large float32 products of inference.

    A 1 × 1 convolution is the same sum, but torch gives it to oneDNN, which is twice as fast on AMD
    processors as the MKL that `linear` gets. The dilation changes no sum, and keeps a lone thread on oneDNN.
    """
    rows = inputs.flatten(0, -2)
    in_training = torch.is_grad_enabled() or torch.is_autocast_enabled("cpu")
    if in_training or not inputs.is_cpu or len(rows) < _ROWS_WORTH_CONVOLVING:
        return functional.linear(inputs, weight, bias)
    image = rows[None, :, None].permute(0, 3, 1, 2)
    return functional.conv2d(image, weight[..., None, None], bias, dilation=(1, 2))[0, :, :, 0].T.unflatten(
        0, inputs.shape[:-1]
    )


class WideLinear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return wide_linear(input, self.weight, self.bias)


def head(width: int, outputs: int, hidden: int | None = None) -> nn.Sequential:
    hidden = hidden or width
    return nn.Sequential(
        nn.LayerNorm(width), WideLinear(width, hidden), nn.ReLU(), WideLinear(hidden, outputs)
    )


class Attention(nn.Module):
    """The paper's: tanh of what a query finds, plus tanh of the query."""

    def __init__(self, query_width: int, width: int) -> None:
        super().__init__()
        self.query = nn.Linear(query_width, width, bias=False)

    def forward(self, queries: Tensor, memory: Tensor, visible: Tensor | None = None) -> Tensor:
        """[B, Q, D], from queries [B, Q, query width] and memory [B, N, D]."""
        queries = self.query(queries)
        logits = queries @ memory.mT * memory.shape[-1] ** -0.5
        logits = logits if visible is None else logits.masked_fill(~visible[:, None], IMPOSSIBLE)
        return (logits.softmax(-1) @ memory).tanh() + queries.tanh()


class FeedForward(nn.Module):
    """Residual blocks that keep the width."""

    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(head(width, width, 2 * width) for _ in range(depth))

    def forward(self, states: Tensor) -> Tensor:
        for block in self.blocks:
            states = states + block(states)
        return states
