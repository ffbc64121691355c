"""SHEM's two latent layers: a frame for each event, and a few abstract frames for the chain."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from shem.corpus.cache import NO_FRAME
from shem.corpus.vocabulary import Vocabulary
from shem.nn.layers import IMPOSSIBLE, FeedForward, head, pick
from shem.nn.settings import Architecture

GUMBEL_TEMPERATURE = 0.5


def inject(logits: Tensor, shown: Tensor) -> Tensor:
    """γ + ‖γ‖ · shown, with each row's own norm."""
    return logits + logits.detach().norm(dim=-1, keepdim=True) * shown


def relaxed_sample(logits: Tensor, noise: torch.Generator | None) -> Tensor:
    """A Gumbel-softmax sample of each row, or without `noise` the same softmax of the logits alone."""
    if noise is not None:
        uniform = torch.rand(logits.shape, generator=noise, device=logits.device).clamp_(min=1e-10)
        logits = logits - uniform.log_().neg_().log_()
    scaled = logits / GUMBEL_TEMPERATURE
    # Without a floor most weights are subnormal numbers, which processors multiply very slowly.
    return scaled.clamp(min=scaled.detach().amax(-1, keepdim=True) - 30).softmax(-1)


def divergence(log_posterior: Tensor, log_prior: Tensor | float) -> Tensor:
    return (log_posterior.clamp(min=-50).exp() * (log_posterior - log_prior)).sum(-1)


class Inferred(NamedTuple):
    """The base layer in training. Every field starts [B, T]."""

    sample: Tensor  # [F]
    embeddings: Tensor  # [D]
    observed: Tensor
    cross_entropy: Tensor  # of an observed frame, before it is injected


class FrameLayer(nn.Module):
    """The base layer: each event's posterior, and the table of frames."""

    def __init__(self, architecture: Architecture, frames: int) -> None:
        super().__init__()
        width = architecture.width
        self.surroundings = nn.Linear(width, width, bias=False)
        nn.init.zeros_(self.surroundings.weight)
        self.posterior_head = head(width, frames)
        self.table = nn.Parameter(torch.randn(frames, width))

    def posterior(self, events: Tensor, surroundings: Tensor) -> Tensor:
        """The logits γ [..., F], from each event and the chain around it."""
        return self.posterior_head(events + self.surroundings(surroundings)).float()

    def infer(self, logits: Tensor, frames: Tensor, noise: torch.Generator) -> Inferred:
        """A sample from the posterior, into which the observed `frames` [B, T] are injected."""
        observed, known = frames != NO_FRAME, frames.clamp(min=0)
        shown = torch.zeros_like(logits).scatter_(-1, known[..., None], observed[..., None].float())
        sample = relaxed_sample(inject(logits, shown), noise)
        return Inferred(
            sample, sample @ self.table, observed, -pick(logits.log_softmax(-1), known) * observed
        )


class GenerativeFrameLayer(FrameLayer):
    """With a learned prior, and each frame's pull on the verb."""

    def __init__(self, architecture: Architecture, frames: int) -> None:
        super().__init__(architecture, frames)
        self.prior_head = head(architecture.width, frames)
        self.evoke = nn.Linear(architecture.width, architecture.output_width, bias=False)
        nn.init.normal_(self.evoke.weight, std=0.1 / architecture.width**0.5)

    def log_prior(self, states: Tensor) -> Tensor:
        """[..., F], from states that have not seen the event."""
        return self.prior_head(states).float().log_softmax(-1)


class CompressionLayer(nn.Module):
    """Infers H abstract frames from a chain's frame embeddings."""

    projection: Tensor

    def __init__(self, architecture: Architecture, vocabulary: Vocabulary) -> None:
        super().__init__()
        width, count, choices = (
            architecture.width,
            architecture.abstract_frames,
            len(vocabulary.abstract_frames),
        )
        self.register_buffer("projection", torch.tensor(vocabulary.projection).T, persistent=False)
        self.whole_chain = nn.Linear(width, width, bias=False)
        self.mix = FeedForward(width, 1)
        self.attention = nn.Linear(width, count)
        self.posterior_head = head(width, choices)
        self.prior = nn.Parameter(torch.zeros(count, choices))
        self.table = nn.Parameter(torch.randn(choices, width))
        self.summary = nn.Linear(count * width, width)

    def posterior(self, frames: Tensor, mask: Tensor) -> Tensor:
        """Logits [B, H, A] from frame embeddings [B, T, D]."""
        mean = (frames * mask[..., None]).sum(1, keepdim=True) / mask.sum(1)[:, None, None]
        states = self.mix(frames + self.whole_chain(mean))
        weights = self.attention(states).masked_fill(~mask[..., None], IMPOSSIBLE).softmax(1)
        return self.posterior_head(weights.mT @ states).float()

    def project(self, frames: Tensor, mask: Tensor) -> Tensor:
        """How many of each chain's frames [B, T, F] map to each abstract frame: [B, A].

        `projection` is the sparse matrix, as the rows and columns of its ones.
        """
        rows, columns = self.projection
        totals = (frames * mask[..., None]).sum(1)
        return totals.new_zeros(len(frames), len(self.table)).index_add_(1, columns, totals[:, rows])

    @staticmethod
    def cross_entropy(log_posterior: Tensor, projected: Tensor) -> Tensor:
        """[B, 1]. Together the H posteriors should cover the projection, and shared frames most."""
        covered = log_posterior.clamp(min=-50).exp().mean(1).log()
        return -(projected * covered).sum(-1, keepdim=True) / projected.sum(-1, keepdim=True)
