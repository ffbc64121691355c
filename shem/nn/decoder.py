"""Rebuilds an event slot by slot: verb, negation, subject, modifier, object.

A subject or object is generated from its list or copied from a neighbouring event. One softmax
covers both ways, so the mixture is normalised.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from shem.corpus.vocabulary import ABSENT, MODIFIER, OBJECT, SUBJECT, VERB
from shem.nn.encoders import Context, Events
from shem.nn.layers import IMPOSSIBLE, head
from shem.nn.settings import Architecture
from shem.nn.word_lists import Choices

DECODING_ORDER = (VERB, SUBJECT, MODIFIER, OBJECT)
_COPYING_SLOTS = (SUBJECT, OBJECT)
_ROWS_IN_CACHE = 256


class Query(NamedTuple):
    words: Tensor  # [..., output width]
    sources: Tensor | None  # [..., S] logits, for the slots that can copy


class Rebuilt(NamedTuple):
    log_probability: Tensor  # [...], of each event
    states: Tensor  # [..., D], the decoder's last for each event


def _log_sum_exp(logits: Tensor) -> Tensor:
    """Twice as fast as `logsumexp`. Any column gives it, but for the one that is masked."""
    return torch.maximum(logits[:, 0], logits[:, 1]) - logits.log_softmax(-1)[:, :2].amax(-1)


def _log_sum_of_others(queries: Tensor, choices: Choices, true_classes: Tensor) -> Tensor:
    """The softmax's denominator without the true class, which a shortlist may or may not hold."""
    queries, truths = queries.flatten(0, -2), true_classes.reshape(-1, 1).contiguous()
    columns = torch.searchsorted(choices.classes, truths).clamp(max=len(choices.classes) - 1)
    penalties = (choices.classes[columns] == truths) * IMPOSSIBLE
    rows = len(queries) if queries.requires_grad or queries.is_cuda else _ROWS_IN_CACHE
    sums = [
        _log_sum_exp(choices.logits(part).scatter_add_(1, column, penalty))
        for part, column, penalty in zip(
            queries.split(rows), columns.split(rows), penalties.split(rows), strict=True
        )
    ]
    return torch.cat(sums).view(true_classes.shape)


def word_log_probability(
    slot: int, query: Query, choices: Choices, events: Events, context: Context
) -> Tensor:
    generated = (query.words * events.outputs[..., slot, :]).float().sum(-1) + events.log_frequency[..., slot]
    total = generated.logaddexp(_log_sum_of_others(query.words, choices, events.classes[..., slot]))
    right = generated + events.spelling[..., slot]
    if query.sources is None:
        return right - total
    copied = query.sources.masked_fill(context.source_words != events.words[..., slot, None], IMPOSSIBLE)
    return right.logaddexp(copied.logsumexp(-1)) - total.logaddexp(query.sources.logsumexp(-1))


class EventDecoder(nn.Module):
    """Works on any leading shape, which `states` [..., D], the events and their context must share."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.parts = [architecture.output_width, architecture.key_width, 4 * architecture.reach]
        self.heads = nn.ModuleList(
            head(architecture.width, sum(self.parts) if slot in _COPYING_SLOTS else self.parts[0])
            for slot in sorted(DECODING_ORDER)
        )
        self.negation = head(architecture.width, 1, 32)

    def query(self, slot: int, states: Tensor, context: Context) -> Query:
        """`states` must already hold the slots that come earlier in `DECODING_ORDER`."""
        outputs = self.heads[slot](states)
        scale = self.parts[0] ** -0.5
        if slot not in _COPYING_SLOTS:
            return Query(outputs * scale, None)
        words, key, by_place = outputs.split(self.parts, dim=-1)
        sources = (context.source_keys * key[..., None, :]).sum(-1) * scale + by_place
        return Query(words * scale, sources.float().masked_fill(context.source_words == ABSENT, IMPOSSIBLE))

    def negation_log_probability(self, states: Tensor, negated: Tensor) -> Tensor:
        logit = self.negation(states).squeeze(-1).float()
        return functional.logsigmoid(logit.where(negated, -logit))

    def after_verb(
        self, states: Tensor, choices: Sequence[Choices], events: Events, context: Context
    ) -> Rebuilt:
        """All that follows the verb, which no longer depends on the frame."""
        slots = events.slots.unbind(-2)
        total = self.negation_log_probability(states + slots[VERB], events.negated)
        for earlier, slot in pairwise(DECODING_ORDER):
            states = states + slots[earlier]
            query = self.query(slot, states, context)
            total = total + word_log_probability(slot, query, choices[slot], events, context)
        return Rebuilt(total, states)

    def forward(
        self,
        states: Tensor,
        choices: Sequence[Choices],
        events: Events,
        context: Context,
        evoked: Tensor | float = 0.0,
    ) -> Rebuilt:
        """A frame adds `evoked` to the verb's query."""
        query = Query(self.query(VERB, states, context).words + evoked, None)
        verb = word_log_probability(VERB, query, choices[VERB], events, context)
        rest = self.after_verb(states, choices, events, context)
        return Rebuilt(verb + rest.log_probability, rest.states)
