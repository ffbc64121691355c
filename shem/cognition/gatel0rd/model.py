"""A forward and inverse model around the cell, and a skip network that predicts how an event ends.

    forward    o(t+1) ~ N(o(t) + μ(y), v(y))
    inverse    a(t+1) ~ N(μ(z), v(z))            z = 4·σ(W[o(t+1), h]) ⊙ σ(W′[o(t+1), h]) − 1
    skip       o(end) ~ N(μ(o, h), v(o, h))            end is the next opening of a gate, or the last step

Each negative log-likelihood is weighted by its own standard deviation, held constant.
"""

from collections.abc import Iterator, Sequence
from itertools import count, pairwise
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from shem.cognition.base import Reading
from shem.cognition.gatel0rd.cell import Cell, Gated
from shem.cognition.segmenter import Segmenter
from shem.cognition.sequences import Padded, masked_mean
from shem.cognition.training import Stage
from shem.errors import ShemError
from shem.segmentation.choosing import peaks
from shem.segmentation.method import Signal

_CLIP, _LEAST_VARIANCE, _RISING_SHARE = 0.1, 1e-4, 0.5


def _tanh_layers(*sizes: int) -> nn.Sequential:
    return nn.Sequential(*(part for pair in pairwise(sizes) for part in (nn.Linear(*pair), nn.Tanh())))


class Gaussian(NamedTuple):
    mean: Tensor
    variance: Tensor

    def loss(self, truth: Tensor, mask: Tensor) -> Tensor:
        surprise = ((truth - self.mean).square() / self.variance + self.variance.log()) / 2
        return masked_mean(surprise * self.variance.detach().sqrt(), mask)


class Head(nn.Module):
    def __init__(self, *sizes: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(_tanh_layers(*sizes[:-1]), nn.Linear(sizes[-2], 2 * sizes[-1]))

    def forward(self, inputs: Tensor, base: Tensor | float = 0) -> Gaussian:
        change, raw = self.layers(inputs).chunk(2, -1)
        return Gaussian(base + change, functional.elu(raw.contiguous()) + 1 + _LEAST_VARIANCE)


class Network(nn.Module):
    """It reads [observation, action, cues], and its heads are `hidden` wide."""

    def __init__(
        self, observed: int, controls: int, cues: int, latent: int, layers: int, hidden: int
    ) -> None:
        super().__init__()
        self.observed, self.acted = observed, observed + controls
        self.first_latent = _tanh_layers(self.acted + cues, 2 * hidden, hidden, latent)
        self.cell = Cell(self.acted + cues, latent, 2 * latent, layers)
        self.forward_head = Head(2 * latent, hidden, hidden // 2, observed)
        self.skip_head = Head(observed + cues + latent, 2 * hidden, hidden, hidden // 2, observed)
        if controls:
            self.inverse_gates = nn.Linear(observed + latent, 2 * hidden)
            self.inverse_head = Head(hidden, hidden, controls)

    def forward(self, seen: Tensor, latent: Tensor | None = None) -> Gated:
        return self.cell(seen, self.first_latent(seen[:, 0]) if latent is None else latent)

    def next_observation(self, seen: Tensor, gated: Gated) -> Gaussian:
        return self.forward_head(gated.outputs, seen[..., : self.observed])

    def next_action(self, following: Tensor, latents: Tensor) -> Gaussian:
        first, second = self.inverse_gates(torch.cat([following, latents], -1)).sigmoid().chunk(2, -1)
        return self.inverse_head(4 * first * second - 1)

    def ending(self, seen: Tensor, latents: Tensor) -> Gaussian:
        return self.skip_head(torch.cat([seen[..., : self.observed], seen[..., self.acted :], latents], -1))


def event_ends(opened: Tensor, mask: Tensor) -> Tensor:
    """[B, T]: for each step, the next one at which a gate opens. For an open one, that is the step after."""
    places, last = torch.arange(mask.shape[1]), mask.sum(1, keepdim=True) - 1
    ends = places.where(opened, last).flip(1).cummin(1).values.flip(1)
    return (ends + opened).minimum(last)


class GateL0RD(Segmenter):
    """The last `controls` columns are actions. `sparsity` is λ: a higher one opens fewer gates.

    Its states are its latents, and its boundary signal is its widest gate.
    """

    name: ClassVar[str] = "gatel0rd"
    cues: ClassVar[int] = 0

    sparsity: float = Field(0.5, ge=0)
    latent: int = Field(16, ge=1, le=1024)
    layers: int = Field(1, ge=1, le=5)
    hidden: int = Field(64, ge=2, le=4096)
    skip_steps: int = Field(0, ge=0)

    def build(self, width: int) -> Network:
        return Network(self.observed(width), self.controls, self.cues, self.latent, self.layers, self.hidden)

    def perceived(self, steps: Tensor) -> Tensor:
        """What the network is shown of the steps that it must predict."""
        return steps

    def _loss(self, sparsity: float, steps: Tensor, mask: Tensor) -> Tensor:
        network, seen, mask = self.network, self.perceived(steps), mask[:, 1:]
        gated, (observed, actions) = network(seen[:, :-1]), steps[:, 1:].tensor_split([network.observed], -1)
        loss = network.next_observation(seen[:, :-1], gated).loss(observed, mask)
        if self.controls:
            inverse = network.next_action(seen[:, 1:, : network.observed], gated.latents)
            loss = (loss + inverse.loss(actions, mask)) / 2
        return loss + sparsity * masked_mean(gated.opened, mask)

    def _skip_loss(self, steps: Tensor, mask: Tensor) -> Tensor:
        with torch.no_grad():
            gated = self.network(seen := self.perceived(steps))
        ends = event_ends(gated.gates.any(-1), mask)
        truth = steps[..., : self.network.observed].take_along_dim(ends[..., None], 1)
        return self.network.ending(seen, gated.latents).loss(truth, mask)

    def stages(self, batches: Iterator[Padded]) -> Sequence[Stage]:
        network, rate = self.network, self.learning_rate
        # A shut gate gets no gradient, so the gates must find their use before they cost much.
        rising = (self.sparsity * min(1, step / (_RISING_SHARE * self.steps)) for step in count())
        weighted = ((sparsity, *batch) for sparsity, batch in zip(rising, batches, strict=False))
        stages = [
            Stage(self.name, network, self._loss, weighted, self.steps, rate, _CLIP),
            Stage("skip network", network.skip_head, self._skip_loss, batches, self.skip_steps, rate, _CLIP),
        ]
        return [stage for stage in stages if stage.steps]

    def read(self, batch: Padded) -> Reading:
        gated = self.network(batch.steps)
        return Reading(
            self.network.next_observation(batch.steps, gated).mean, gated.latents, gated.gates.amax(-1)
        )

    @torch.no_grad()
    def endings(self, sequence: Any) -> np.ndarray:
        """For each step, the observation that the skip network expects at the end of its event."""
        if not self.skip_steps:
            raise ShemError("This model has no skip network. Fit it with skip_steps above zero.")
        seen = self.scaled_one(sequence)[None]
        return self.scale.undone(self.network.ending(seen, self.network(seen).latents).mean[0]).numpy()

    def signal(self, boundaries: np.ndarray) -> Signal:
        """Gates that stay open for several steps make one boundary, where they are widest."""
        opened = peaks(boundaries).tolist()
        advice = "No gate opened. If one should have, train with a lower sparsity, or set evidence=error."
        return Signal(boundaries, opened, summary="" if opened else advice)
