"""A training step as one CUDA graph. Launched one by one, its small kernels would leave the GPU idle."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from shem.corpus.batches import Batch
from shem.nn.presets import AnyNetwork

Losses = Callable[[AnyNetwork, Batch, torch.Generator, Tensor | float], dict[str, Tensor]]
"""From a network, a batch, its noise and the share of the KL terms. Their weighted sum is under "loss"."""

_WARM_UPS = 2


class _Recording(NamedTuple):
    """A replay reads `batch`, and writes the rest."""

    graph: torch.cuda.CUDAGraph
    batch: Batch
    terms: dict[str, Tensor]
    gradients: dict[int, Tensor]


class _WithGradients(torch.autograd.Function):
    """Hands autograd the gradients that a replay found, so that accumulation and DDP work as ever."""

    @staticmethod
    def forward(ctx: Any, loss: Tensor, gradients: list[Tensor], *weights: Tensor) -> Tensor:
        ctx.gradients = gradients
        return loss.clone()

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        return None, None, *torch._foreach_mul(ctx.gradients, upstream)


class GraphedLosses:
    """Records the forward and backward pass once for each shape of batch, and then replays it."""

    def __init__(self, network: AnyNetwork, losses: Losses, device: torch.device) -> None:
        self._weights, self._losses = list(network.parameters()), losses
        # The twin has the network's memory but none of its hooks, which cannot be recorded.
        shared = {id(own): nn.Parameter(own.detach(), own.requires_grad) for own in self._weights}
        self._twin = deepcopy(network, shared | {id(own): own for own in network.buffers()})
        # Only this generator can be seeded again between replays without being registered.
        self._noise = torch.cuda.default_generators[device.index]
        self._kl_share = torch.ones((), device=device)
        self._stream, self._pool = torch.cuda.Stream(device), torch.cuda.graph_pool_handle()
        self._recordings: dict[tuple[torch.Size, ...], _Recording] = {}

    def _step(self, batch: Batch) -> tuple[dict[str, Tensor], dict[int, Tensor]]:
        # A cached cast of a weight would be replayed with the value that it had when it was recorded.
        with torch.autocast("cuda", enabled=torch.is_autocast_enabled("cuda"), cache_enabled=False):
            terms = self._losses(self._twin, batch, self._noise, self._kl_share)
        weights = list(self._twin.parameters())
        with torch.autocast("cuda", enabled=False):
            found = torch.autograd.grad(terms["loss"], weights, allow_unused=True)
        gradients = {at: own.float().contiguous() for at, own in enumerate(found) if own is not None}
        return {name: value.detach() for name, value in terms.items()}, gradients

    def _record(self, batch: Batch) -> _Recording:
        graph, batch = torch.cuda.CUDAGraph(), batch.with_each(Tensor.clone)
        self._stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._stream):
            for _ in range(_WARM_UPS):
                self._step(batch)
        with torch.cuda.graph(graph, self._pool, self._stream, capture_error_mode="thread_local"):
            return _Recording(graph, batch, *self._step(batch))

    def __call__(self, batch: Batch, seed: int, kl_share: float) -> dict[str, Tensor]:
        """Run the backward pass of "loss" before the next call, which overwrites these values."""
        shapes = tuple(tensor.shape for tensor in batch.tensors)
        if shapes not in self._recordings:
            self._recordings[shapes] = self._record(batch)
        graph, recorded, terms, gradients = self._recordings[shapes]
        for place, given in zip(recorded.tensors, batch.tensors, strict=True):
            place.copy_(given)
        self._kl_share.fill_(kl_share)
        self._noise.manual_seed(seed)
        graph.replay()
        used = (self._weights[at] for at in gradients)
        return terms | {"loss": _WithGradients.apply(terms["loss"], list(gradients.values()), *used)}
