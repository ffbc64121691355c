"""HAQAE (Weber et al. 2018): a chain of vector-quantised latents for the whole chain, and no frames."""

from collections.abc import Set
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from shem.corpus.batches import Batch
from shem.corpus.vocabulary import Vocabulary
from shem.nn.encoders import Context, Events
from shem.nn.latents import BASE_LAYER
from shem.nn.layers import Attention
from shem.nn.presets.language_model import EventNetwork, per_event

_LATENTS, _CODES = 5, 512


class Quantised(NamedTuple):
    """Every field is [B, latents, D]."""

    proposals: Tensor
    codes: Tensor  # the nearest to each proposal
    passed: Tensor  # the codes, with the proposals' gradient


def _distance(first: Tensor, second: Tensor) -> Tensor:
    """[B, 1], summed over the latents."""
    return (first - second).square().mean(-1).sum(1, keepdim=True)


class Haqae(EventNetwork):
    preset = "haqae"

    def _add_latents(self, vocabulary: Vocabulary) -> None:
        width = self.architecture.width
        self.attention = nn.ModuleList(Attention(width, width) for _ in range(_LATENTS))
        self.proposals = nn.ModuleList(nn.Linear(width, width, bias=False) for _ in range(_LATENTS))
        self.codebooks = nn.Parameter(torch.randn(_LATENTS, _CODES, width))
        self.recall = Attention(width, width)
        self.recalled = nn.Linear(width, width, bias=False)

    def _quantise(self, events: Events, context: Context, visible: Tensor) -> Quantised:
        """Each latent attends over the events, queried by its parent; the first, by their mean.

        Proposals and codes have one length, which keeps a few codes from taking every proposal.
        """
        size = [self.architecture.width]
        states = functional.layer_norm(events.vectors + context.left + context.right, size)
        query, found = (states * visible[..., None]).sum(1) / visible.sum(1, keepdim=True).clamp(min=1), []
        codebooks = functional.rms_norm(self.codebooks, size)
        for attend, propose, codebook in zip(self.attention, self.proposals, codebooks, strict=True):
            attended = attend(query[:, None], states, visible)[:, 0]
            proposal = functional.rms_norm(propose(attended).float(), size)
            code = functional.embedding((proposal @ codebook.T).argmax(-1), codebook)
            query = proposal + (code - proposal).detach()
            found.append((proposal, code, query))
        return Quantised(*(torch.stack(field, dim=1) for field in zip(*found, strict=True)))

    def _informed(self, states: Tensor, latents: Tensor) -> Tensor:
        return states + self.recalled(self.recall(states, latents))

    def reconstruct(self, seen: Batch, scored: Batch, hidden: Tensor | None = None) -> dict[str, Tensor]:
        read, visible = self.read(seen), seen.mask if hidden is None else seen.mask & ~hidden
        latents = self._quantise(read, self.context_encoder(read, hidden), visible).codes
        events, context = self.read_closed(scored)
        states = self._informed(self.gap_states(context), latents)
        rebuilt = self.base_decoder(states, self.words.choices(), events, context)
        return {BASE_LAYER: (rebuilt.log_probability * scored.mask).sum(1)}

    def losses(self, batch: Batch, noise: torch.Generator, wanted: Set[str]) -> dict[str, Tensor]:
        events, context, earlier, states, choices = self.read_in_training(batch, noise, left_only=1)
        proposals, codes, passed = self._quantise(events, context, batch.mask)
        rebuilt = self.base_decoder(self._informed(states, passed), choices, events, earlier)
        by_chain = {
            "codebook": _distance(proposals.detach(), codes),
            # Without this, every chain soon gets the same codes.
            "spread": proposals.mean(0, keepdim=True).square().mean(-1).sum(1, keepdim=True),
            "commitment": _distance(proposals, codes.detach()),
            "parent_commitment": _distance(proposals[:, 1:], codes[:, :-1].detach()),
        }
        terms = {name: values / batch.mask.sum(1, keepdim=True) for name, values in by_chain.items()}
        return per_event(terms | {"base_rebuild": -rebuilt.log_probability}, batch.mask)
