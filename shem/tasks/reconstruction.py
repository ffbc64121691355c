"""Rebuilds chains of one length from given latents, over the closed vocabulary."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from shem.corpus.vocabulary import ABSENT, MODIFIER, SUBJECT, VERB
from shem.events import SLOTS, Chain
from shem.model.runner import Runner, in_batches
from shem.nn.encoders import Context, Events

CHAIN_LENGTH = 5
TOKENS_PER_CHAIN = CHAIN_LENGTH * len(SLOTS)


def by_chain(work: Callable[[list[int]], Tensor], chains: Sequence[Chain]) -> Tensor:
    """`work` gives a row for each chain whose number it is handed."""
    return torch.stack(in_batches(work, range(len(chains)), lambda number: len(chains[number])))


def closed(events: Events, context: Context) -> tuple[Events, Context]:
    """For predicting classes from earlier events: all unlisted words count as one, copied or not."""
    context = context.hide_right()
    sources = context.source_classes.masked_fill(context.source_words == ABSENT, ABSENT)
    events = events._replace(words=events.classes, spelling=torch.zeros_like(events.spelling))
    return events, context._replace(source_words=sources)


def infer_frames(runner: Runner, chains: Sequence[Chain], hidden: Sequence[int] | None = None) -> Tensor:
    """The likeliest frames [N, T]. The encoder never sees a `hidden` event, so the prior stands in."""
    network = runner.network

    def infer(numbers: list[int]) -> Tensor:
        events = runner.read([chains[number] for number in numbers])
        unseen = torch.zeros_like(events.mask)
        if hidden is not None:
            unseen[range(len(numbers)), [hidden[number] for number in numbers]] = True
        context = network.context_encoder(events, unseen)
        guessed = network.frames.log_prior(network.gap_states(context))
        return guessed.where(unseen[..., None], network.frame_logits(events, context)).argmax(-1)

    return by_chain(infer, chains)


def rebuild(runner: Runner, chains: Sequence[Chain], frames: Tensor) -> dict[str, Tensor]:
    """Each layer's log-probabilities [N], given frames [N, T] and the abstract frames that they imply."""
    network, choices = runner.network, runner.likelihood.choices

    def score(numbers: list[int]) -> Tensor:
        events, context = closed(*runner.read_in_context([chains[number] for number in numbers]))
        below = network.frames.table[frames[numbers]]
        above = network.compression.table[network.abstract_frames(frames[numbers], events.mask)]
        layers = (
            network.rebuild_from_frames(below, network.gap_states(context), choices, events, context),
            network.rebuild_from_abstract(above, choices, events, context),
        )
        return torch.stack([layer.log_probability.sum(1) for layer in layers], dim=1)

    base, compression = by_chain(score, chains).cpu().unbind(1)
    return {"base layer": base, "compression layer": compression, "both layers": (base + compression) / 2}


def vocabulary_note(runner: Runner) -> str:
    verbs, participants, modifiers = (len(runner.vocabulary.listed(s)) for s in (VERB, SUBJECT, MODIFIER))
    return (
        f"Perplexity is per token, four to an event, over {verbs:,} verbs, {participants:,} participants and "
        f"{modifiers:,} modifiers, with all other words as one class."
    )
