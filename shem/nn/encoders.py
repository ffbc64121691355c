"""Encoders: one event by itself, and what lies to each side of it.

Each looks a fixed number of events away, so time and memory are linear in a chain's length, and
a long chain looks no different from those seen in training.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from shem.corpus.batches import BLANK_WORD, Batch
from shem.corpus.vocabulary import ABSENT, OBJECT, OTHER, SUBJECT
from shem.events import SLOTS
from shem.nn.layers import IMPOSSIBLE, FeedForward, neighbours
from shem.nn.settings import Architecture
from shem.nn.words import WordVectors

PARTICIPANTS = slice(SUBJECT, OBJECT + 1)
_HEADS = 8


class Events(NamedTuple):
    """Each event, read without its neighbours. Every field starts [B, T]."""

    words: Tensor  # [4], as in Batch
    classes: Tensor  # [4]
    negated: Tensor
    mask: Tensor
    spelling: Tensor  # [4], the log-probability of spelling an unlisted word; zero for the others
    log_frequency: Tensor  # [4], of each class
    outputs: Tensor  # [4, output width], each class's vector in the output layer
    pretrained: Tensor  # [4, pretrained width], unit length
    slots: Tensor  # [4, D]
    vectors: Tensor  # [D]


class Context(NamedTuple):
    """What surrounds each event, the event itself hidden. Every field starts [B, T].

    The S sources are the subjects and objects within reach: those before, nearest first, then
    those after. One that does not exist is `ABSENT`.
    """

    left: Tensor  # [D]
    right: Tensor  # [D]
    source_keys: Tensor  # [S, key width]
    source_words: Tensor  # [S]
    source_classes: Tensor  # [S]

    def hide_right(self, hidden: Tensor | None = None) -> "Context":
        """As if the chain ended at each event, or only at those marked in `hidden` [B, T]."""
        hidden = (
            torch.ones_like(self.left[..., :1], dtype=torch.bool) if hidden is None else hidden[..., None]
        )
        sources = self.source_words.shape[-1]
        is_after = torch.arange(sources, device=hidden.device) >= sources // 2
        words = self.source_words.masked_fill(hidden & is_after, ABSENT)
        return self._replace(right=self.right * ~hidden, source_words=words)


class EventEncoder(nn.Module):
    def __init__(self, architecture: Architecture, word_width: int) -> None:
        super().__init__()
        self.slots = nn.ModuleList(nn.Linear(word_width, architecture.width) for _ in SLOTS)
        self.negation = nn.Embedding(2, architecture.width)
        nn.init.zeros_(self.negation.weight)
        self.mix = FeedForward(architecture.width, architecture.depth + 1)

    def forward(
        self, batch: Batch, words: WordVectors, blanked: Tensor | None = None, phrases: Tensor | None = None
    ) -> Events:
        """Slots marked in `blanked` [B, T, 4] are left out of the event's vector, as `BLANK` is.

        A backbone's vectors of the `phrases` [B, T, D] take the place of the slots' sum.
        """
        pretrained = functional.embedding(batch.words, words.pretrained(batch.spelling))
        # Slots come first, so that each layer's input is contiguous.
        listed, learned = words.look_up((batch.classes + words.list_starts).permute(2, 0, 1))
        slots, outputs, log_frequency = [], [], []
        for slot, (layer, own) in enumerate(zip(self.slots, learned.unbind(), strict=True)):
            slots.append(layer(words(pretrained[:, :, slot], own)))
            outputs.append(words.lists[slot].output(words(listed[slot], own)))
            log_frequency.append(words.lists[slot].log_frequency[batch.classes[..., slot]])
        stacked = torch.stack(slots, dim=2)
        unknown = batch.words == BLANK_WORD
        known = ~unknown if blanked is None else ~(unknown | blanked)
        summed = (stacked * known[..., None]).sum(2) + self.negation(batch.negated.long()).to(stacked.dtype)
        return Events(
            words=batch.words,
            classes=batch.classes,
            negated=batch.negated,
            mask=batch.mask,
            spelling=words.spelling_log_probability(batch.spelling)[batch.words] * (batch.classes == OTHER),
            log_frequency=torch.stack(log_frequency, dim=2),
            outputs=torch.stack(outputs, dim=2),
            pretrained=pretrained,
            slots=stacked,
            vectors=self.mix(summed if phrases is None else phrases),
        )


class _SideReader(nn.Module):
    """Attention over the events at fixed offsets, added to the nearest of them."""

    def __init__(self, architecture: Architecture, offsets: range) -> None:
        super().__init__()
        self.offsets = offsets
        self.values = nn.Linear(architecture.width, architecture.width)
        self.salience = nn.Linear(architecture.width, _HEADS)
        self.nearest = nn.Linear(architecture.width, architecture.width)
        self.distance = nn.Linear(architecture.width, len(offsets) * _HEADS)
        self.mix = FeedForward(architecture.width, architecture.depth)

    def forward(self, vectors: Tensor, visible: Tensor) -> Tensor:
        """[B, T, D]; zero where no event on this side is visible."""
        seen = neighbours(visible, self.offsets)
        nearest = neighbours(vectors, self.offsets[:1]).squeeze(2)
        logits = neighbours(self.salience(vectors), self.offsets) + self.distance(nearest).unflatten(
            -1, (-1, _HEADS)
        )
        weights = logits.masked_fill(~seen[..., None], IMPOSSIBLE).softmax(2)
        values = neighbours(self.values(vectors), self.offsets).unflatten(-1, (_HEADS, -1))
        attended = (weights[..., None].to(values.dtype) * values).sum(2).flatten(2)
        return self.mix(self.nearest(nearest) + attended) * seen.any(-1, keepdim=True)


class ContextEncoder(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        before, after = range(-1, -architecture.reach - 1, -1), range(1, architecture.reach + 1)
        self.source_offsets = [*before, *after]
        self.norm = nn.LayerNorm(architecture.width)
        self.left = _SideReader(architecture, before)
        self.right = _SideReader(architecture, after)
        self.key_of_event = nn.Linear(architecture.width, 2 * architecture.key_width)
        self.key_of_word = nn.Linear(architecture.width, architecture.key_width, bias=False)

    def sources(self, participants: Tensor) -> Tensor:
        """[B, T, 2, ...] for each event's subject and object, to [B, T, S, ...] for its sources."""
        return neighbours(participants, self.source_offsets).flatten(2, 3)

    def forward(self, events: Events, hidden: Tensor | None = None) -> Context:
        """Events marked in `hidden` [B, T], and those that are all blank, are invisible to others."""
        visible = (events.words[..., : OBJECT + 1] > BLANK_WORD).any(-1)
        visible = visible if hidden is None else visible & ~hidden
        vectors = self.norm(events.vectors) * visible[..., None]
        keys = self.key_of_event(vectors).unflatten(-1, (2, -1)) + self.key_of_word(
            events.slots[:, :, PARTICIPANTS]
        )
        words = events.words[..., PARTICIPANTS]
        words = words.where(visible[..., None] & (words != BLANK_WORD), ABSENT)
        sources = map(self.sources, (keys, words, events.classes[..., PARTICIPANTS]))
        return Context(self.left(vectors, visible), self.right(vectors, visible), *sources)
