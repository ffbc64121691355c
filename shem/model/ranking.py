"""Scores continuations of a context."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor

from shem.events import Chain, identity
from shem.model.runner import Runner, in_batches
from shem.nn.encoders import Context, Events
from shem.nn.layers import select

TOPIC_REACH = 32
# Chosen on the validation split of Wikipedia, over all the kinds of cloze.
_OPENING_WEIGHT = 0.15
_ORDER_WEIGHT = 0.4


class Continuation(NamedTuple):
    context: Chain
    events: Chain


def _topic(runner: Runner, pairs: list[Continuation]) -> Tensor:
    """The mean log-odds that a context event belongs with the continuation."""
    # Many continuations share one context, which is read once.
    contexts = {id(pair.context): pair.context[-TOPIC_REACH:] for pair in pairs}
    rows = {key: row for row, key in enumerate(contexts)}
    owners = torch.tensor([rows[id(pair.context)] for pair in pairs], device=runner.device)
    scorer, events = runner.network.topic, runner.read(list(contexts.values()))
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


def _sequence(runner: Runner, pairs: list[Continuation]) -> tuple[Tensor, Tensor]:
    """How much likelier the context makes the first event, and how well the events are ordered."""
    events, context, distance = _read_joined(runner, pairs)
    given = runner.log_probabilities(events, context, distance == 0).sum(1)
    alone = runner.read_in_context([pair.events[:1] for pair in pairs])
    opening = given - runner.log_probabilities(*alone, alone[0].mask)[:, 0]
    return opening, (runner.network.order(events, context) * (distance >= 0)).sum(1)


def _new_share(pair: Continuation) -> float:
    """Nothing fits a context better than its own events, so repeating them must earn nothing."""
    told = set(map(identity, pair.context[-TOPIC_REACH:]))
    return sum(identity(event) not in told for event in pair.events) / len(pair.events)


def score(runner: Runner, pairs: Sequence[Continuation]) -> list[float]:
    def score_batch(batch: list[Continuation]) -> list[float]:
        opening, order = _sequence(runner, batch)
        order *= "order" in runner.trained
        fit = _topic(runner, batch) * ("event_contrast" in runner.trained) + _OPENING_WEIGHT * opening
        news = torch.tensor(list(map(_new_share, batch)), device=runner.device)
        return (fit.minimum(fit * news) + _ORDER_WEIGHT * order).tolist()

    return in_batches(score_batch, pairs, partial(_joined_length, runner))


def log_likelihoods(runner: Runner, pairs: Sequence[Continuation]) -> list[tuple[float, float]]:
    """Of each continuation under the base layer: given its context, and with no context."""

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
