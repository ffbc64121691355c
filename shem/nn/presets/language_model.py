"""The encoders and the decoder of `base`, which its baselines share, and the `lm` baseline."""

from collections.abc import Sequence, Set
from itertools import chain
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from shem.corpus.batches import Batch
from shem.corpus.vocabulary import ABSENT, Vocabulary
from shem.nn.backbone import Backbone
from shem.nn.decoder import EventDecoder
from shem.nn.encoders import Context, ContextEncoder, EventEncoder, Events
from shem.nn.layers import FeedForward
from shem.nn.settings import Architecture
from shem.nn.word_lists import Choices
from shem.nn.words import Subwords, WordVectors

BLANKED_SLOTS = 0.03
# Filling several events in a row leaves some neighbours unknown.
HIDDEN_EVENTS = 0.04
# The other events are predicted from both sides, which is what filling a gap needs.
LEFT_ONLY_EVENTS = 0.4


class Reading(NamedTuple):
    """A batch as one training step sees it."""

    events: Events
    context: Context
    partial: Context  # with the right side hidden from some events
    states: Tensor  # `gap_states` of that
    choices: Sequence[Choices]


def drawn(share: float, shape: Sequence[int], noise: torch.Generator, device: torch.device) -> Tensor:
    return torch.rand(shape, generator=noise, device=device) < share


def per_event(terms: dict[str, Tensor], mask: Tensor) -> dict[str, Tensor]:
    """The mean of each term [B, T] over the events."""
    shares = mask / mask.sum()
    return {name: (values * shares).sum() for name, values in terms.items()}


def closed(events: Events, context: Context) -> tuple[Events, Context]:
    """For predicting classes from earlier events: all unlisted words count as one, copied or not."""
    context = context.hide_right()
    sources = context.source_classes.masked_fill(context.source_words == ABSENT, ABSENT)
    events = events._replace(words=events.classes, spelling=torch.zeros_like(events.spelling))
    return events, context._replace(source_words=sources)


class EventNetwork(nn.Module):
    """One position for each event, as docs/model.md describes it."""

    def __init__(
        self,
        architecture: Architecture,
        vocabulary: Vocabulary,
        subwords: Subwords,
        backbone: Backbone | None = None,
    ) -> None:
        super().__init__()
        self.architecture = architecture
        self.words = WordVectors(vocabulary, subwords, architecture.output_width)
        self.event_encoder = EventEncoder(architecture, self.words.width)
        self.context_encoder = ContextEncoder(architecture)
        self.join_sides = FeedForward(architecture.width, architecture.depth)
        self.base_decoder = EventDecoder(architecture)
        self.backbone = backbone
        if backbone is not None:
            self.from_backbone = nn.Linear(backbone.width, architecture.width)
        self._add_latents(vocabulary)

    def _add_latents(self, vocabulary: Vocabulary) -> None:
        """The parts in which the presets differ."""

    def _read_phrases(self, batch: Batch, blanked: Tensor | None) -> Tensor | None:
        if self.backbone is None:
            return None
        texts = list(chain.from_iterable(batch.phrases(blanked)))
        vectors = self.from_backbone(self.backbone(texts) * self.backbone.width**0.5)
        return vectors.new_zeros(*batch.mask.shape, vectors.shape[-1]).index_put((batch.mask,), vectors)

    def read(self, batch: Batch, blanked: Tensor | None = None) -> Events:
        return self.event_encoder(batch, self.words, blanked, self._read_phrases(batch, blanked))

    def read_closed(self, batch: Batch) -> tuple[Events, Context]:
        events = self.read(batch)
        return closed(events, self.context_encoder(events))

    def read_in_training(self, batch: Batch, noise: torch.Generator, left_only: float) -> Reading:
        shape, device = batch.mask.shape, batch.mask.device
        events = self.read(batch, blanked=drawn(BLANKED_SLOTS, batch.words.shape, noise, device))
        context = self.context_encoder(events, hidden=drawn(HIDDEN_EVENTS, shape, noise, device))
        partial = context.hide_right(drawn(left_only, shape, noise, device))
        return Reading(events, context, partial, self.gap_states(partial), self.words.choices(noise))

    def gap_states(self, context: Context) -> Tensor:
        """[..., D]: what the prior and the base decoder know of each event's place."""
        return self.join_sides(context.left + context.right)

    def embed(self, batch: Batch) -> Tensor:
        """[B, D], for chains of one event."""
        return functional.normalize(self.read(batch).vectors[:, 0], dim=-1)


class LanguageModel(EventNetwork):
    """The decoder alone. To `Likelihood` it is a model with one frame, which evokes nothing."""

    preset = "lm"

    def log_prior(self, states: Tensor) -> Tensor:
        """[..., F], from `gap_states`."""
        return torch.zeros_like(states[..., :1])

    def evoked(self) -> Tensor:
        """[F, output width]: what each frame adds to the verb's query."""
        return self.words.step.new_zeros(1, self.architecture.output_width)

    def losses(self, batch: Batch, noise: torch.Generator, wanted: Set[str]) -> dict[str, Tensor]:
        """In nats per event."""
        events, _, partial, states, choices = self.read_in_training(batch, noise, LEFT_ONLY_EVENTS)
        rebuilt = self.base_decoder(states, choices, events, partial)
        return per_event({"base_rebuild": -rebuilt.log_probability}, batch.mask)
