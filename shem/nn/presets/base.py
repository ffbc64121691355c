"""SHEM's `base` network: the compression layer and the contrastive scorers, on top of the base layer."""

from collections.abc import Sequence, Set

import torch
from torch import Tensor

from shem.corpus.batches import Batch
from shem.corpus.vocabulary import Vocabulary
from shem.nn.coherence import LatentContrast, OrderScorer, TopicScorer
from shem.nn.decoder import EventDecoder, Rebuilt
from shem.nn.encoders import Context, Events
from shem.nn.gap_scorer import GapScorer
from shem.nn.latents import (
    COMPRESSION_LAYER,
    ChainLatents,
    CompressionLayer,
    divergence,
    inject,
    relaxed_sample,
)
from shem.nn.presets.language_model import drawn, per_event
from shem.nn.presets.ssdvae import Ssdvae
from shem.nn.word_lists import Choices

# The other chains must infer their abstract frames unaided, as all do outside training.
INJECTED_CHAINS = 0.5


class Network(Ssdvae):
    preset = "base"

    def _add_latents(self, vocabulary: Vocabulary) -> None:
        super()._add_latents(vocabulary)
        architecture = self.architecture
        self.compression = CompressionLayer(architecture, vocabulary)
        self.abstract_decoder = EventDecoder(architecture)
        self.latent_contrast = LatentContrast(architecture, architecture.width // 4)
        self.topic = TopicScorer(architecture)
        self.order = OrderScorer(architecture)
        self.gaps = GapScorer(architecture) if architecture.finds_gaps else None

    def _abstract_logits(self, frames: Tensor, events: Events, hidden: Tensor | None = None) -> Tensor:
        """[B, H, A], from frame embeddings [B, T, D], or in the lexical variant from the events again."""
        if not self.architecture.lexical:
            return self.compression.posterior(frames, events.mask)
        return self.compression.posterior(
            events.vectors, events.mask if hidden is None else events.mask & ~hidden
        )

    def infer(self, batch: Batch, hidden: Tensor | None = None) -> ChainLatents:
        events = self.read(batch)
        frames = self._likeliest_frames(events, hidden)
        return ChainLatents(
            frames, self._abstract_logits(self.frames.table[frames], events, hidden).argmax(-1)
        )

    def _rebuild_from_abstract(
        self, abstract: Tensor, choices: Sequence[Choices], events: Events, context: Context
    ) -> Rebuilt:
        """The second decoder, given abstract frame embeddings [B, H, D] and the events so far."""
        states = context.left + self.compression.summary(abstract.flatten(1))[:, None]
        return self.abstract_decoder(states, choices, events, context.hide_right())

    def _rebuild(
        self, latents: ChainLatents, choices: Sequence[Choices], events: Events, context: Context
    ) -> dict[str, Rebuilt]:
        above = self._rebuild_from_abstract(
            self.compression.table[latents.abstract], choices, events, context
        )
        return super()._rebuild(latents, choices, events, context) | {COMPRESSION_LAYER: above}

    def losses(self, batch: Batch, noise: torch.Generator, wanted: Set[str]) -> dict[str, Tensor]:
        (events, context, _, _, choices), inferred, terms = self._base_layer(batch, noise)
        mask, frames, compression = batch.mask, inferred.embeddings, self.compression
        logits = self._abstract_logits(frames, events)
        projected = compression.projection(inferred.sample.detach(), mask)
        offered = (projected > 0.5)[:, None] & drawn(INJECTED_CHAINS, (len(mask), 1, 1), noise, mask.device)
        abstract = relaxed_sample(inject(logits, offered), noise) @ compression.table
        compressed = self._rebuild_from_abstract(abstract, choices, events, context)
        log_abstract = logits.log_softmax(-1)
        by_chain = divergence(log_abstract, compression.prior.log_softmax(-1)).sum(1, keepdim=True)
        terms |= {
            "abstract_rebuild": -compressed.log_probability,
            "abstract_kl": by_chain / mask.sum(1, keepdim=True),
            "projection": compression.cross_entropy(log_abstract, projected),
        }
        if "latent_contrast" in wanted:
            last_state = compressed.states[torch.arange(len(mask), device=mask.device), mask.sum(1) - 1]
            terms["latent_contrast"] = self.latent_contrast(last_state, abstract.mean(1), frames, mask)
        if "event_contrast" in wanted:
            topics = self.topic.across_batch(self.topic(events)).float()
            terms["event_contrast"] = -topics.log_softmax(-1).diagonal(dim1=1, dim2=2).T
        if "order" in wanted:
            terms["order"] = -self.order(events, context)
        if "gaps" in wanted and self.gaps is not None:
            terms["gaps"] = self.gaps.loss(events)
        return per_event(terms, mask)
