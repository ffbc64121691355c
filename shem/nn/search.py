"""Beam search for the likeliest events at some gaps."""

from typing import NamedTuple

import torch
from torch import Tensor

from shem.corpus.vocabulary import ABSENT, MODIFIER, OBJECT, OTHER, SUBJECT, VERB
from shem.nn.encoders import Context
from shem.nn.layers import IMPOSSIBLE, select
from shem.nn.likelihood import Likelihood


class Found(NamedTuple):
    """K events for each of N gaps, likeliest first.

    A word is a class of its slot's list or, past the end of that list, one of the S sources.
    """

    words: Tensor  # [N, K, 4]
    negated: Tensor  # [N, K]
    frames: Tensor  # [N, K]
    log_probability: Tensor  # [N, K]


class _Beam(NamedTuple):
    words: Tensor
    negated: Tensor
    states: Tensor
    log_probability: Tensor


def _best(beam: _Beam, extensions: Tensor, size: int) -> tuple[_Beam, Tensor]:
    """The likeliest of every way [N, K, C] to extend the beam, and the extension that each took."""
    # Two short selections are much faster than one long one.
    leading, columns = extensions.topk(min(size, extensions.shape[-1]))
    totals = (beam.log_probability[..., None] + leading).flatten(1)
    scores, places = totals.topk(min(size, totals.shape[1]))
    gaps = torch.arange(len(totals), device=totals.device)[:, None]
    parents = select(beam, (gaps, places // leading.shape[-1]))
    return parents._replace(log_probability=scores), columns.flatten(1).gather(1, places)


def _word_distribution(likelihood: Likelihood, slot: int, states: Tensor, context: Context) -> Tensor:
    """Log-probabilities [N, K, classes + S], with all ways of producing a word added up in one column."""
    query = likelihood.network.base_decoder.query(slot, states, select(context, (slice(None), None)))
    listed = likelihood.choices[slot].logits(query.words)
    if query.sources is None:
        return listed.log_softmax(-1)
    size = listed.shape[-1]
    first_mention = (context.source_words[:, :, None] == context.source_words[:, None]).int().argmax(-1)
    columns = context.source_classes.where(context.source_classes != OTHER, size + first_mention)
    columns = columns[:, None].expand_as(query.sources)
    scores = torch.cat([listed, query.sources], dim=-1).log_softmax(-1)
    copied = scores[..., size:].clone()
    scores[..., size:] = IMPOSSIBLE
    together = copied[..., None, :].masked_fill(columns[..., None] != columns[..., None, :], IMPOSSIBLE)
    return scores.scatter_(-1, columns, scores.gather(-1, columns).logaddexp(together.logsumexp(-1)))


def _append(likelihood: Likelihood, beam: _Beam, slot: int, words: Tensor, sources: Tensor) -> _Beam:
    network, size = likelihood.network, len(likelihood.choices[slot].classes)
    is_source = words >= size
    classes = words.masked_fill(is_source, OTHER)
    gaps = torch.arange(len(words), device=words.device)[:, None]
    copied = sources[gaps, (words - size).clamp(min=0)]
    pretrained = copied.where(is_source[..., None], network.words.listed_pretrained(classes, slot))
    beam.words[..., slot] = words
    vectors = network.event_encoder.slots[slot](network.words(pretrained, classes, slot))
    return beam._replace(states=beam.states + vectors)


def beam_search(likelihood: Likelihood, context: Context, sources: Tensor, width: int) -> Found:
    """`context` has one leading dimension, and `sources` [N, S, ...] has its sources' pretrained vectors.

    Every probability is the model's own for that whole event, so none depends on the width.
    """
    states = likelihood.network.gap_states(context)
    verbs = likelihood.verbs(states, context)
    zeros = torch.zeros(len(states), 1, device=states.device)
    beam = _Beam(zeros[..., None].repeat(1, 1, 4).long(), zeros.bool(), states[:, None], zeros)

    scores = likelihood.of_every_verb(verbs)[:, None]
    scores[..., [ABSENT, OTHER]] = IMPOSSIBLE
    beam, words = _best(beam, scores, width)
    beam = _append(likelihood, beam, VERB, words, sources)

    both = torch.tensor([False, True], device=states.device)
    scores = likelihood.network.base_decoder.negation_log_probability(beam.states[:, :, None], both)
    beam, negated = _best(beam, scores, width)
    beam = beam._replace(negated=negated.bool())

    for slot in SUBJECT, MODIFIER, OBJECT:
        scores = _word_distribution(likelihood, slot, beam.states, context)
        scores[..., OTHER] = IMPOSSIBLE
        if slot == OBJECT:
            _forbid_nonsense(scores, beam.words)
        # The last step is the cheap place to find spares for the events that the caller will drop.
        beam, words = _best(beam, scores, 2 * width if slot == OBJECT else width)
        beam = _append(likelihood, beam, slot, words, sources)

    frames = likelihood.with_each_frame(verbs, beam.words[..., VERB]).argmax(-1)
    return Found(beam.words, beam.negated, frames, beam.log_probability)


def _forbid_nonsense(objects: Tensor, words: Tensor) -> None:
    """No subject as its own object, no event without participants, no preposition without an object."""
    objects.scatter_(-1, words[..., SUBJECT, None], IMPOSSIBLE)
    objects[..., ABSENT].masked_fill_(words[..., MODIFIER] != ABSENT, IMPOSSIBLE)
