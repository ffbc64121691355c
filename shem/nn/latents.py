"""SHEM's two latent layers: a frame for each event, and a few abstract frames for the chain."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from shem.corpus.batches import Batch
from shem.corpus.cache import NO_FRAME
from shem.corpus.vocabulary import Vocabulary
from shem.nn.layers import IMPOSSIBLE, FeedForward, head, pick
from shem.nn.settings import Architecture

GUMBEL_TEMPERATURE = 0.5
BASE_LAYER, COMPRESSION_LAYER = "base layer", "compression layer"


class ChainLatents(NamedTuple):
    """The likeliest, by number."""

    frames: Tensor  # [B, T]
    abstract: Tensor  # [B, H]


def observed_marks(frames: Tensor, count: int) -> Tensor:
    """One-hot rows [..., count], and empty ones for `NO_FRAME`."""
    return frames[..., None] == torch.arange(count, device=frames.device)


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


def _cross_entropy(log_posterior: Tensor, frames: Tensor) -> Tensor:
    return -pick(log_posterior, frames.clamp(min=0)) * (frames != NO_FRAME)


def published_frame_losses(logits: Tensor, batch: Batch) -> dict[str, Tensor]:
    """Summed over each chain: the observed frames' cross-entropy, and the others' KL from a uniform prior."""
    log_posterior, unobserved = logits.log_softmax(-1), batch.mask & (batch.frames == NO_FRAME)
    return {
        "base_kl": (divergence(log_posterior, -math.log(logits.shape[-1])) * unobserved).sum(1).mean(),
        "frames": _cross_entropy(log_posterior, batch.frames).sum(1).mean(),
    }


class Inferred(NamedTuple):
    """The base layer in training. Every field starts [B, T]."""

    log_posterior: Tensor  # [F]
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
        sample = relaxed_sample(inject(logits, observed_marks(frames, len(self.table))), noise)
        log_posterior = logits.log_softmax(-1)
        return Inferred(
            log_posterior,
            sample,
            sample @ self.table,
            frames != NO_FRAME,
            _cross_entropy(log_posterior, frames),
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


class Projection(nn.Module):
    """The sparse matrix from frames to abstract frames, as the rows and columns of its ones."""

    ones: Tensor

    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__()
        self._choices = len(vocabulary.abstract_frames)
        self.register_buffer("ones", torch.tensor(vocabulary.projection).T, persistent=False)

    def forward(self, frames: Tensor, mask: Tensor) -> Tensor:
        """How many of each chain's frames [B, T, F] map to each abstract frame: [B, A]."""
        rows, columns = self.ones
        totals = (frames * mask[..., None]).sum(1)
        return totals.new_zeros(len(frames), self._choices).index_add_(1, columns, totals[:, rows])


class CompressionLayer(nn.Module):
    """Infers H abstract frames from a chain's frame embeddings."""

    def __init__(self, architecture: Architecture, vocabulary: Vocabulary) -> None:
        super().__init__()
        width, count, choices = (
            architecture.width,
            architecture.abstract_frames,
            len(vocabulary.abstract_frames),
        )
        self.projection = Projection(vocabulary)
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

    @staticmethod
    def cross_entropy(log_posterior: Tensor, projected: Tensor) -> Tensor:
        """[B, 1]. Together the H posteriors should cover the projection, and shared frames most."""
        covered = log_posterior.clamp(min=-50).exp().mean(1).log()
        return -(projected * covered).sum(-1, keepdim=True) / projected.sum(-1, keepdim=True)
