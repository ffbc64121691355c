"""Scores continuations of a context."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor

from shem.events import Chain, identity
from shem.model.reconstruction import Reconstructor
from shem.model.runner import Runner, in_batches
from shem.nn.coherence import OrderScorer, TopicScorer
from shem.nn.encoders import Context, Events
from shem.nn.layers import select
from shem.nn.presets.base import Network

TOPIC_REACH = 32
# Chosen on the validation split of Wikipedia, over all the kinds of cloze.
_OPENING_WEIGHT = 0.15
_ORDER_WEIGHT = 0.4
_RECONSTRUCTED_CONTEXT = 5


class Continuation(NamedTuple):
    context: Chain
    events: Chain


def _topic(runner: Runner, scorer: TopicScorer, pairs: list[Continuation]) -> Tensor:
    """The mean log-odds that a context event belongs with the continuation."""
    # Many continuations share one context, which is read once.
    contexts = {id(pair.context): pair.context[-TOPIC_REACH:] for pair in pairs}
    rows = {key: row for row, key in enumerate(contexts)}
    owners = torch.tensor([rows[id(pair.context)] for pair in pairs], device=runner.device)
    events = runner.read(list(contexts.values()))
    scores = scorer.paired(
        select(scorer(events), owners), scorer(runner.read([pair.events for pair in pairs]))
    )
    return scores.sum(1) / events.mask.sum(1)[owners]


def _joined_length(runner: Runner, pair: Continuation) -> int:
    return min(len(pair.context), runner.reach) + len(pair.events)


def _read_joined(runner: Runner, pairs: list[Continuation]) -> tuple[Events, Context, Tensor]:
    """Each continuation after the end of its context, and each event's distance [B, T] from the join."""
    recent = [pair.context[-runner.reach :] for pair in pairs]
    events, context = runner.read_in_context(
        [[*near, *pair.events] for near, pair in zip(recent, pairs, strict=True)]
    )
    joins = torch.tensor([len(near) for near in recent], device=runner.device)
    return events, context, torch.arange(events.mask.shape[1], device=runner.device) - joins[:, None]


def _sequence(runner: Runner, order: OrderScorer, pairs: list[Continuation]) -> tuple[Tensor, Tensor]:
    """How much likelier the context makes the first event, and how well the events are ordered."""
    events, context, distance = _read_joined(runner, pairs)
    given = runner.log_probabilities(events, context, distance == 0).sum(1)
    alone = runner.read_in_context([pair.events[:1] for pair in pairs])
    opening = given - runner.log_probabilities(*alone, alone[0].mask)[:, 0]
    return opening, (order(events, context) * (distance >= 0)).sum(1)


def _new_share(pair: Continuation) -> float:
    """Nothing fits a context better than its own events, so repeating them must earn nothing."""
    told = set(map(identity, pair.context[-TOPIC_REACH:]))
    return sum(identity(event) not in told for event in pair.events) / len(pair.events)


def _contrastive_scores(runner: Runner, network: Network, pairs: Sequence[Continuation]) -> list[float]:
    def score_batch(batch: list[Continuation]) -> list[float]:
        opening, order = _sequence(runner, network.order, batch)
        order *= "order" in runner.trained
        fit = _topic(runner, network.topic, batch) + _OPENING_WEIGHT * opening
        news = torch.tensor(list(map(_new_share, batch)), device=runner.device)
        return (fit.minimum(fit * news) + _ORDER_WEIGHT * order).tolist()

    return in_batches(score_batch, pairs, partial(_joined_length, runner))


def knows_topics(runner: Runner | Reconstructor) -> bool:
    return (
        isinstance(runner, Runner)
        and isinstance(runner.network, Network)
        and "event_contrast" in runner.trained
    )


def score(runner: Runner | Reconstructor, pairs: Sequence[Continuation]) -> list[float]:
    """A model that has not learned topics falls back on how much likelier the context makes each."""
    if knows_topics(runner):
        assert isinstance(runner, Runner) and isinstance(runner.network, Network)
        return _contrastive_scores(runner, runner.network, pairs)
    gains = (given - alone for given, alone in log_likelihoods(runner, pairs))
    return [min(gain, gain * _new_share(pair)) for gain, pair in zip(gains, pairs, strict=True)]


def _reconstructions(reconstruct: Reconstructor, pairs: Sequence[Continuation]) -> list[tuple[float, float]]:
    """The published score, of all layers, less what the context scores by itself."""
    contexts = [pair.context[-_RECONSTRUCTED_CONTEXT:] for pair in pairs]
    joined = [[*context, *pair.events] for context, pair in zip(contexts, pairs, strict=True)]
    *_, scores = reconstruct([*joined, *contexts, *(pair.events for pair in pairs)]).values()
    whole, before, alone = scores.chunk(3)
    return list(zip((whole - before).tolist(), alone.tolist(), strict=True))


def log_likelihoods(
    runner: Runner | Reconstructor, pairs: Sequence[Continuation]
) -> list[tuple[float, float]]:
    """Of each continuation under the base layer: given its context, and with no context."""
    if isinstance(runner, Reconstructor):
        return _reconstructions(runner, pairs) if pairs else []

    def measure(batch: list[Continuation]) -> list[tuple[float, float]]:
        events, context, distance = _read_joined(runner, batch)
        given = runner.log_probabilities(events, context, events.mask & (distance >= 0))
        # Later events cannot see the context, so they score the same without it.
        alone = runner.read_in_context([pair.events[: runner.reach] for pair in batch])
        unaided = runner.log_probabilities(*alone, alone[0].mask).sum(1) + (
            given * (distance >= runner.reach)
        ).sum(1)
        return list(zip(given.sum(1).tolist(), unaided.tolist(), strict=True))

    return in_batches(measure, pairs, partial(_joined_length, runner))
