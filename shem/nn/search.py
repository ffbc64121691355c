"""Searches for the likeliest events at some gaps: the best verbs, and then a beam for each verb."""

import math
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from shem.corpus.vocabulary import ABSENT, MODIFIER, OBJECT, OTHER, SUBJECT, VERB
from shem.nn.decoder import DECODING_ORDER
from shem.nn.encoders import Context, Events
from shem.nn.layers import IMPOSSIBLE, pick, select
from shem.nn.likelihood import Likelihood

# Any one object is rarer than none, so "she earned" would beat "she earned degree" even where most
# such events have an object.
_USUALLY_ABSENT = math.log(0.5)
_EVOKES_FRAME = math.log(0.05)


class Gaps(NamedTuple):
    """N gaps. Every field, and each of theirs, starts [N]."""

    pattern: Events  # the words that the event must have, and BLANK where it is free
    context: Context
    sources: Tensor  # [S, pretrained width]


class Plan(NamedTuple):
    """What a batch's gaps have in common. `noise(rows, columns)` is [N, rows, columns], for sampling."""

    free: tuple[bool, ...]  # by slot
    free_negation: bool
    frame: int | None
    verbs: int
    width: int
    story_only: Tensor  # [participants], the listed words that are proposed only if the story has them
    needs_object: Tensor  # [verbs]
    noise: Callable[[int, int], Tensor] | None


class Found(NamedTuple):
    """For N gaps, K events for each of V verbs, likeliest first.

    A word is a class of its slot's list or, past the end of that list, one of the S sources.
    """

    words: Tensor  # [N, V, K, 4]
    negated: Tensor  # [N, V, K]
    log_probability: Tensor  # [N, V, K]
    promise: Tensor  # [N, V], the log-probability of the verb with all that was given, and any noise
    log_given: Tensor  # [N], the log-probability of what was given


class _Beam(NamedTuple):
    """Every field starts [N * V, K]."""

    words: Tensor
    negated: Tensor
    states: Tensor
    log_probability: Tensor


def _best(beam: _Beam, extensions: Tensor, size: int, plan: Plan) -> tuple[_Beam, Tensor]:
    """The likeliest of every way [N * V, K, C] to extend the beam, and the extension that each took."""
    if plan.noise is None:
        # Two short selections are much faster than one long one.
        columns = extensions.topk(min(size, extensions.shape[-1])).indices
    else:
        noise = plan.noise(plan.verbs, extensions.shape[-1]).flatten(0, 1)[:, None]
        columns = (extensions + noise).argmax(-1, keepdim=True)
    totals = (beam.log_probability[..., None] + extensions.gather(-1, columns)).flatten(1)
    scores, places = totals.topk(min(size, totals.shape[1]))
    rows = torch.arange(len(totals), device=totals.device)[:, None]
    parents = select(beam, (rows, places // columns.shape[-1]))
    return parents._replace(log_probability=scores), columns.flatten(1).gather(1, places)


def _column(classes: Tensor, words: Tensor, context: Context, listed: int) -> Tensor:
    """Where each of the words [N, W] is scored: at its class or, if unlisted, at its first source."""
    same = words[..., None] == context.source_words[:, None]
    return classes.where((classes != OTHER) | ~same.any(-1), listed + same.int().argmax(-1))


def _word_distribution(likelihood: Likelihood, slot: int, states: Tensor, context: Context) -> Tensor:
    """Log-probabilities [N, K, classes + S], with all ways of producing a word added up in one column."""
    query = likelihood.network.base_decoder.query(slot, states, select(context, (slice(None), None)))
    if query.sources is None:
        return likelihood.choices[slot].logits(query.words).log_softmax(-1)
    logits, size = likelihood.with_sources[slot].logits(query.words), len(likelihood.choices[slot].classes)
    logits[..., size:] = query.sources
    columns = _column(context.source_classes, context.source_words, context, size)
    columns = columns[:, None].expand_as(query.sources)
    scores = logits.log_softmax(-1)
    copied = scores[..., size:].clone()
    scores[..., size:] = IMPOSSIBLE
    together = copied[..., None, :].masked_fill(columns[..., None] != columns[..., None, :], IMPOSSIBLE)
    return scores.scatter_(-1, columns, scores.gather(-1, columns).logaddexp(together.logsumexp(-1)))


def _forbid_nonsense(scores: Tensor, slot: int, beam: _Beam, context: Context, plan: Plan) -> None:
    scores[..., OTHER] = IMPOSSIBLE
    if slot == MODIFIER:
        return
    in_story = context.source_classes[:, None].expand(-1, scores.shape[1], -1)
    kept = scores.gather(-1, in_story)
    scores[..., : len(plan.story_only)] += IMPOSSIBLE * plan.story_only
    scores.scatter_(-1, in_story, kept)
    if slot == OBJECT:
        # This also forbids an event with no participant at all.
        scores.scatter_(-1, beam.words[..., SUBJECT, None], IMPOSSIBLE)
        none = scores[..., ABSENT]
        wanted = (beam.words[..., MODIFIER] != ABSENT) | plan.needs_object[beam.words[..., VERB]]
        none.masked_fill_(wanted | (none < _USUALLY_ABSENT), IMPOSSIBLE)


def _slot_vectors(likelihood: Likelihood, slot: int, words: Tensor, sources: Tensor) -> Tensor:
    network, size = likelihood.network, len(likelihood.choices[slot].classes)
    is_source = words >= size
    classes = words.masked_fill(is_source, OTHER)
    rows = torch.arange(len(words), device=words.device)[:, None]
    copied = sources[rows, (words - size).clamp(min=0)]
    listed, learned = network.words.look_up(classes + network.words.list_starts[slot])
    return network.event_encoder.slots[slot](
        network.words(copied.where(is_source[..., None], listed), learned)
    )


def _choose_verbs(likelihood: Likelihood, states: Tensor, gaps: Gaps, plan: Plan) -> tuple[Tensor, ...]:
    """Classes [N, V], their log-probabilities, and what the frame and the noise add to their promise."""
    verbs = likelihood.verbs(states, gaps.context)
    scores = likelihood.of_every_verb(verbs)
    extra = torch.zeros_like(scores)
    if plan.frame is not None:
        extra = likelihood.with_one_frame(verbs, plan.frame) - scores
        # Nothing is known of a verb that is not listed.
        extra[:, OTHER] = 0
        scores = scores.masked_fill(extra < _EVOKES_FRAME, IMPOSSIBLE)
    if not plan.free[VERB]:
        given = gaps.pattern.classes[:, VERB, None]
        return given, scores.gather(1, given) + gaps.pattern.spelling[:, VERB, None], torch.zeros_like(given)
    if plan.noise is not None:
        extra += plan.noise(1, scores.shape[1])[:, 0]
    scores[:, [ABSENT, OTHER]] = IMPOSSIBLE
    chosen = (scores + extra).topk(plan.verbs).indices
    return chosen, scores.gather(1, chosen), extra.gather(1, chosen)


def _with_given(likelihood: Likelihood, beam: _Beam, slot: int, gaps: Gaps) -> _Beam:
    pattern, scores = gaps.pattern, _word_distribution(likelihood, slot, beam.states, gaps.context)
    column = pattern.classes[:, slot, None]
    if slot != MODIFIER:
        column = _column(
            column, pattern.words[:, slot, None], gaps.context, len(likelihood.choices[slot].bias)
        )
    beam.words[..., slot] = column
    spelling = pattern.spelling[:, slot, None] * (column == OTHER)
    return beam._replace(
        states=beam.states + pattern.slots[:, slot, None],
        log_probability=beam.log_probability + pick(scores, beam.words[..., slot]) + spelling,
    )


def _with_best(likelihood: Likelihood, beam: _Beam, slot: int, gaps: Gaps, plan: Plan) -> _Beam:
    scores = _word_distribution(likelihood, slot, beam.states, gaps.context)
    _forbid_nonsense(scores, slot, beam, gaps.context, plan)
    # The last step is the cheap place to find spares for the events that the caller will drop.
    beam, words = _best(beam, scores, 2 * plan.width if slot == OBJECT else plan.width, plan)
    beam.words[..., slot] = words
    if slot == OBJECT:
        return beam
    return beam._replace(states=beam.states + _slot_vectors(likelihood, slot, words, gaps.sources))


def search(likelihood: Likelihood, gaps: Gaps, plan: Plan) -> Found:
    """Every probability is the model's own for that whole event, so none depends on the plan's sizes."""
    states = likelihood.network.gap_states(gaps.context)
    verbs, scores, extra = _choose_verbs(likelihood, states, gaps, plan)
    if plan.free[VERB]:
        states = states[:, None] + _slot_vectors(likelihood, VERB, verbs, gaps.sources)
    else:
        states = (states + gaps.pattern.slots[:, VERB])[:, None]
    owners = torch.arange(len(verbs), device=verbs.device).repeat_interleave(verbs.shape[1])
    gaps = Gaps(select(gaps.pattern, owners), select(gaps.context, owners), gaps.sources[owners])
    states, words = states.flatten(0, 1)[:, None], verbs.reshape(-1, 1, 1).repeat(1, 1, 4)

    decoder, negated = likelihood.network.base_decoder, gaps.pattern.negated[:, None]
    if plan.free_negation:
        negated = decoder.negation(states).squeeze(-1) > 0
    negation = decoder.negation_log_probability(states, negated)
    beam = _Beam(words, negated, states, scores.reshape(-1, 1) + negation)

    with_given = scores if plan.free_negation else beam.log_probability.view_as(scores)
    for slot in DECODING_ORDER[1:]:
        if plan.free[slot]:
            beam = _with_best(likelihood, beam, slot, gaps, plan)
        else:
            beam = _with_given(likelihood, beam, slot, gaps)
            with_given = beam.log_probability.logsumexp(-1).view_as(scores)
    order = beam.log_probability.argsort(descending=True, stable=True)
    rows = torch.arange(len(order), device=order.device)[:, None]
    found = (
        part[rows, order].unflatten(0, scores.shape)
        for part in (beam.words, beam.negated, beam.log_probability)
    )
    return Found._make([*found, with_given + extra, with_given.logsumexp(-1)])
