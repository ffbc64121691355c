"""SSDVAE (Rezaee and Ferraro 2021): a partly observed frame for each event. It is SHEM's base layer."""

from collections.abc import Sequence, Set

import torch
from torch import Tensor

from shem.corpus.batches import Batch
from shem.corpus.vocabulary import Vocabulary
from shem.nn.decoder import Rebuilt
from shem.nn.encoders import Context, Events
from shem.nn.latents import BASE_LAYER, ChainLatents, GenerativeFrameLayer, Inferred, divergence
from shem.nn.layers import pick
from shem.nn.presets.language_model import LEFT_ONLY_EVENTS, LanguageModel, Reading, per_event
from shem.nn.word_lists import Choices


class Ssdvae(LanguageModel):
    preset = "ssdvae"

    def _add_latents(self, vocabulary: Vocabulary) -> None:
        self.frames = GenerativeFrameLayer(self.architecture, len(vocabulary.frames))

    def log_prior(self, states: Tensor) -> Tensor:
        return self.frames.log_prior(states)

    def evoked(self) -> Tensor:
        return self.frames.evoke(self.frames.table)

    def frame_logits(self, events: Events, context: Context) -> Tensor:
        return self.frames.posterior(events.vectors, context.left + context.right)

    def _likeliest_frames(self, events: Events, hidden: Tensor | None) -> Tensor:
        """The encoder never sees a `hidden` event [B, T], so there the prior stands in."""
        context = self.context_encoder(events, hidden)
        logits = self.frame_logits(events, context)
        if hidden is not None:
            logits = self.log_prior(self.gap_states(context)).where(hidden[..., None], logits)
        return logits.argmax(-1)

    def infer(self, batch: Batch, hidden: Tensor | None = None) -> ChainLatents:
        frames = self._likeliest_frames(self.read(batch), hidden)
        return ChainLatents(frames, frames[:, :0])

    def rebuild_from_frames(
        self, frames: Tensor, states: Tensor, choices: Sequence[Choices], events: Events, context: Context
    ) -> Rebuilt:
        """The base decoder, given frame embeddings [B, T, D] and `gap_states`."""
        return self.base_decoder(states, choices, events, context, self.frames.evoke(frames))

    def _rebuild(
        self, latents: ChainLatents, choices: Sequence[Choices], events: Events, context: Context
    ) -> dict[str, Rebuilt]:
        frames = self.frames.table[latents.frames]
        return {
            BASE_LAYER: self.rebuild_from_frames(frames, self.gap_states(context), choices, events, context)
        }

    def reconstruct(self, seen: Batch, scored: Batch, hidden: Tensor | None = None) -> dict[str, Tensor]:
        """Each layer's log-probability [B] of `scored`, given the latents of `seen` less its `hidden`."""
        layers = self._rebuild(self.infer(seen, hidden), self.words.choices(), *self.read_closed(scored))
        return {name: (layer.log_probability * scored.mask).sum(1) for name, layer in layers.items()}

    def _base_layer(
        self, batch: Batch, noise: torch.Generator
    ) -> tuple[Reading, Inferred, dict[str, Tensor]]:
        """With its losses, each [B, T]."""
        reading = self.read_in_training(batch, noise, LEFT_ONLY_EVENTS)
        events, context, partial, states, choices = reading
        logits, log_prior = self.frame_logits(events, context), self.log_prior(states)
        inferred = self.frames.infer(logits, batch.frames, noise)
        rebuilt = self.rebuild_from_frames(inferred.embeddings, states, choices, events, partial)
        # An observed frame has no posterior to match: the prior is trained to predict it.
        unexpected = -pick(log_prior, batch.frames.clamp(min=0))
        terms = {
            "base_rebuild": -rebuilt.log_probability,
            "base_kl": unexpected.where(inferred.observed, divergence(inferred.log_posterior, log_prior)),
            "frames": inferred.cross_entropy,
        }
        return reading, inferred, terms

    def losses(self, batch: Batch, noise: torch.Generator, wanted: Set[str]) -> dict[str, Tensor]:
        return per_event(self._base_layer(batch, noise)[2], batch.mask)
