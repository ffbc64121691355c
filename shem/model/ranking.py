"""Scores continuations of a context."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor

from shem.events import Chain, identity
from shem.model.reconstruction import Reconstructor
from shem.model.runner import Runner, in_batches
from shem.nn.coherence import TopicScorer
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


def _unaided(runner: Runner, chains: Sequence[Chain]) -> list[float]:
    """Each chain's log-probability with no context. One that is offered to many contexts is scored once."""

    def measure(batch: list[Chain]) -> list[float]:
        events, context = runner.read_in_context(batch)
        return runner.log_probabilities(events, context, events.mask).sum(1).tolist()

    keys = list(map(tuple, chains))
    distinct: list[Chain] = list(dict.fromkeys(keys))
    scores = dict(zip(distinct, in_batches(measure, distinct, len), strict=True))
    return [scores[key] for key in keys]


def _without_repeats(gain: float, pair: Continuation) -> float:
    """Nothing fits a context better than its own events, so repeating them must earn nothing."""
    told = set(map(identity, pair.context[-TOPIC_REACH:]))
    new = sum(identity(event) not in told for event in pair.events)
    return min(gain, gain * new / len(pair.events))


def _contrastive_scores(runner: Runner, network: Network, pairs: Sequence[Continuation]) -> list[float]:
    def score_batch(batch: list[Continuation]) -> list[list[float]]:
        events, context, distance = _read_joined(runner, batch)
        opening = runner.log_probabilities(events, context, distance == 0).sum(1)
        order = (network.order(events, context) * (distance >= 0)).sum(1) * ("order" in runner.trained)
        return torch.stack([_topic(runner, network.topic, batch), opening, order], 1).tolist()

    terms = in_batches(score_batch, pairs, partial(_joined_length, runner))
    unaided = _unaided(runner, [pair.events[:1] for pair in pairs])
    return [
        _without_repeats(topic + _OPENING_WEIGHT * (opening - alone), pair) + _ORDER_WEIGHT * order
        for (topic, opening, order), alone, pair in zip(terms, unaided, pairs, strict=True)
    ]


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
    return [_without_repeats(gain, pair) for gain, pair in zip(gains, pairs, strict=True)]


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
        later = (given * (distance >= runner.reach)).sum(1)
        return list(zip(given.sum(1).tolist(), later.tolist(), strict=True))

    scores = in_batches(measure, pairs, partial(_joined_length, runner))
    openings = _unaided(runner, [pair.events[: runner.reach] for pair in pairs])
    return [(given, opening + later) for (given, later), opening in zip(scores, openings, strict=True)]
