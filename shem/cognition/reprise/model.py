"""REPRISE infers a context from the recent past, and actions from an imagined future.

An LSTM maps an observation o, a command u and a context c to the change in o. Both inferences are
gradient descent through it:

    retrospection   c ← argmin ½ Σ ‖Δô − Δo‖²       over the last `window` steps, with one c in [0, 1]
    prospection     u ← argmin ½ Σ ‖ô − goal‖²      over the next `horizon` steps, with ô ← ô + Δô
"""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import ClassVar

import torch
from pydantic import Field
from torch import Tensor, nn

from shem.cognition.base import Reading
from shem.cognition.segmenter import Segmenter
from shem.cognition.sequences import Padded, masked_mean
from shem.cognition.training import Stage

State = tuple[Tensor, Tensor] | None
_INFERENCE_RATE = 0.1
_INFER_EVERY, _UPDATE_EVERY, _TRAINING_ITERATIONS = 10, 30, 5


class Network(nn.Module):
    """It predicts changes in units of `stride`, their usual size."""

    stride: Tensor

    def __init__(self, width: int, observed: int, contexts: int, hidden: int) -> None:
        super().__init__()
        self.observed, self.contexts = observed, contexts
        self.lstm = nn.LSTM(width + contexts, hidden, bias=False, batch_first=True)
        self.readout = nn.Linear(hidden, observed, bias=False)
        self.register_buffer("stride", torch.ones(observed))

    def forward(self, steps: Tensor, contexts: Tensor, state: State) -> tuple[Tensor, State]:
        """Changes [B, T, observed], from steps [B, T, width] and contexts [B, T or 1, C]."""
        outputs, state = self.lstm(torch.cat([steps, contexts.expand(-1, steps.shape[1], -1)], -1), state)
        return self.readout(outputs), state

    def changes(self, steps: Tensor) -> Tensor:
        return steps[..., : self.observed].diff(dim=1) / self.stride


def descend(values: Tensor, loss: Tensor, optimizer: torch.optim.Optimizer) -> None:
    # The fused optimiser reads a gradient in the order of its memory.
    values.grad = torch.autograd.grad(loss, values)[0].contiguous()
    optimizer.step()
    values.detach().clamp_(0, 1)


class Retrospection:
    """The `context` [B, 1, C] and the LSTM's `state` in each of several streams."""

    def __init__(self, network: Network, streams: int, window: int, iterations: int) -> None:
        self._network, self._window, self._iterations = network, window, iterations
        self.context = torch.full((streams, 1, network.contexts), 1 / network.contexts, requires_grad=True)
        self._optimizer = torch.optim.Adam([self.context], _INFERENCE_RATE, fused=True)
        self._steps = self._changes = torch.zeros(0)
        self._anchor: State = None
        self.state: State = None

    @torch.no_grad()
    def observe(self, steps: Tensor, changes: Tensor) -> None:
        """Take in some steps and the changes that followed them, and explain the window anew."""
        steps, changes = torch.cat([self._steps, steps], 1), torch.cat([self._changes, changes], 1)
        if (past := steps.shape[1] - self._window) > 0:
            _, self._anchor = self._network(steps[:, :past], self.context, self._anchor)
        self._steps, self._changes = steps[:, -self._window :], changes[:, -self._window :]
        with torch.enable_grad():
            for _ in range(self._iterations):
                expected, _ = self._network(self._steps, self.context, self._anchor)
                descend(self.context, (expected - self._changes).square().sum() / 2, self._optimizer)
        _, self.state = self._network(self._steps, self.context, self._anchor)


class Reprise(Segmenter):
    """The last `controls` columns are commands, which it reads but does not predict.

    Its states are its contexts, and its boundary signal is the distance that they move.
    """

    name: ClassVar[str] = "reprise"
    adjustable: ClassVar[frozenset[str]] = frozenset({"window", "iterations"})

    contexts: int = Field(3, ge=1, le=256)
    hidden: int = Field(16, ge=1, le=4096)
    window: int = Field(15, ge=1, le=1000)
    iterations: int = Field(5, ge=0, le=1000)
    steps: int = Field(100, ge=1)
    span: int = Field(60, ge=2, le=10_000)
    learning_rate: float = Field(1e-2, gt=0, le=1)

    def build(self, width: int) -> Network:
        return Network(width, self.observed(width), self.contexts, self.hidden)

    def _stretches(self, batches: Iterator[Padded]) -> Iterator[tuple[Tensor, ...]]:
        """Those between weight updates, with the contexts that were held before each step was seen."""
        network = self.network
        for steps, mask in batches:
            inference = Retrospection(network, len(steps), _INFER_EVERY, _TRAINING_ITERATIONS)
            parts = steps[:, :-1], network.changes(steps), mask[:, 1:]
            for inputs, changes, seen in zip(*(part.split(_UPDATE_EVERY, 1) for part in parts), strict=True):
                state, held = inference.state, []
                for pair in zip(inputs.split(_INFER_EVERY, 1), changes.split(_INFER_EVERY, 1), strict=True):
                    held.append(inference.context.detach().repeat(1, pair[0].shape[1], 1))
                    inference.observe(*pair)
                yield inputs, torch.cat(held, 1), changes, seen, *(state or ())

    def stages(self, batches: Iterator[Padded]) -> Sequence[Stage]:
        def loss(steps: Tensor, contexts: Tensor, changes: Tensor, mask: Tensor, *state: Tensor) -> Tensor:
            return masked_mean((self.network(steps, contexts, state or None)[0] - changes).square(), mask)

        first = next(batches)
        sizes = self.network.changes(first.steps)[first.mask[:, 1:]].square().mean(0).sqrt()
        self.network.stride = sizes.where(sizes > 0, 1)
        stretches = self._stretches(chain([first], batches))
        return [Stage(self.name, self.network, loss, stretches, self.steps, self.learning_rate)]

    def retrospection(self, streams: int) -> Retrospection:
        return Retrospection(self.network, streams, self.window, self.iterations)

    def read(self, batch: Padded) -> Reading:
        network, steps = self.network, batch.steps
        inference, changes, expected, held = self.retrospection(len(steps)), network.changes(steps), [], []
        for at in range(steps.shape[1]):
            if at:
                inference.observe(steps[:, at - 1 : at], changes[:, at - 1 : at])
            held.append(inference.context.detach().clone())
            expected.append(network(steps[:, at : at + 1], held[-1], inference.state)[0])
        contexts = torch.cat(held, 1)
        moved = contexts.diff(dim=1, prepend=contexts[:, :1]).norm(dim=-1)
        return Reading(
            steps[..., : network.observed] + torch.cat(expected, 1) * network.stride, contexts, moved
        )
