"""The GateL0RD cell keeps its latent state unless a gate opens.

Λ = max(0, tanh(g(x, h) + ε))          ε ~ N(0, 0.1²) in training
h ← Λ ⊙ r(x, h) + (1 − Λ) ⊙ h
y = tanh(A[x, h]) ⊙ σ(B[x, h])
Θ = 1 where Λ > 0                      the loss adds λ·mean(Θ), as if ∂Θ/∂Λ = 1
"""

from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn

_GATE_NOISE = 0.1


class Gated(NamedTuple):
    """[B, T, ...]: y, h and Λ."""

    outputs: Tensor
    latents: Tensor
    gates: Tensor

    @property
    def opened(self) -> Tensor:
        """Θ."""
        return (self.gates > 0) + self.gates - self.gates.detach()


def _pair(fan_in: int, *shape: int) -> nn.Parameter:
    """Weights for g and for r, which run as one batch."""
    return nn.Parameter((2 * torch.rand(2, *shape) - 1) * fan_in**-0.5)


class Cell(nn.Module):
    """g and r have `layers` tanh layers, whose widths halve down to `latent`."""

    def __init__(self, width: int, latent: int, outputs: int, layers: int) -> None:
        super().__init__()
        sizes = [latent, *(latent << layer for layer in reversed(range(layers)))]
        fans = [width + latent, *sizes[1:-1]]
        self.from_input = _pair(width + latent, width, sizes[1])
        self.weights = nn.ParameterList(map(_pair, fans, *zip(*pairwise(sizes), strict=True)))
        self.biases = nn.ParameterList(_pair(fan, 1, size) for fan, size in zip(fans, sizes[1:], strict=True))
        self.output = nn.Linear(width + latent, 2 * outputs)

    def forward(self, steps: Tensor, latent: Tensor) -> Gated:
        """From steps [B, T, width] and the first h [B, latent]."""
        size, length, _ = steps.shape
        # Whatever does not depend on h is summed for all steps at once, outside the loop.
        added: list[Tensor] = list(self.biases)
        added[0] = added[0] + steps.transpose(0, 1)[:, None] @ self.from_input
        if self.training:
            noise = _GATE_NOISE * torch.randn(length, size, latent.shape[1])
            added[-1] = added[-1] + torch.stack([noise, torch.zeros_like(noise)], 1)
        weights, latents, gates = list(self.weights), [], []
        for terms in zip(*(own.unbind() if own.ndim == 4 else [own] * length for own in added), strict=True):
            both = latent.expand(2, -1, -1)
            for term, weight in zip(terms, weights, strict=True):
                both = torch.baddbmm(term, both, weight).tanh_()
            gate, proposal = both.unbind()
            gates.append(gate.relu())
            latents.append(latent := latent.lerp(proposal, gates[-1]))
        history = torch.stack(latents, 1)
        content, opening = self.output(torch.cat([steps, history], -1)).chunk(2, -1)
        return Gated(
            content.contiguous().tanh() * opening.contiguous().sigmoid(), history, torch.stack(gates, 1)
        )
