"""Proposes events for gaps."""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import torch

from shem.corpus.vocabulary import LIST_OF_SLOT, OBJECT, SUBJECT
from shem.events import BLANK, SLOTS, Chain, Event, identity, normalise, word_key
from shem.model.runner import Runner, in_batches
from shem.nn.encoders import PARTICIPANTS
from shem.nn.layers import IMPOSSIBLE, select
from shem.nn.search import beam_search

# One width serves every usual k, so that a shorter list is the start of a longer one.
BEAM_WIDTH = 32
_HYPOTHESES_PER_BATCH = 512


class Candidate(NamedTuple):
    """`probability` is that of this whole event, given that one is missing there."""

    event: Event
    probability: float


class _Gap(NamedTuple):
    """The events within reach of a gap, with a placeholder at `at`."""

    events: Chain
    at: int


def _source_words(runner: Runner, gap: _Gap) -> list[str | None]:
    places = [gap.at + offset for offset in runner.network.context_encoder.source_offsets]
    near = [gap.events[place if 0 <= place < len(gap.events) else gap.at] for place in places]
    return [word for event in near for word in (event.subject, event.object)]


def _candidates(runner: Runner, gap: _Gap, found: Sequence[tuple], k: int) -> list[Candidate]:
    sources = _source_words(runner, gap)
    # A listed word that the story also uses is given in the story's spelling.
    spelling = {word_key(word): word for word in reversed(sources) if word}
    taken = set(map(identity, gap.events))

    def word(slot: int, number: int) -> str | None:
        listed = runner.vocabulary.words[LIST_OF_SLOT[slot]]
        if number >= len(listed):
            return sources[number - len(listed)]
        is_participant = slot in (SUBJECT, OBJECT)
        return (is_participant and spelling.get(word_key(listed[number]))) or listed[number] or None

    candidates: list[Candidate] = []
    for words, negated, frame, log_probability in found:
        if len(candidates) == k or log_probability < IMPOSSIBLE / 2:
            break
        slots = dict(zip(SLOTS, map(word, range(len(SLOTS)), words), strict=True))
        generated = Event.from_dict(slots | {"frame": runner.vocabulary.frames[frame], "negated": negated})
        event = normalise(generated)
        # Slots that do not go together, such as "take" with the modifier "on", spell another event.
        if identity(event) == identity(generated) and identity(event) not in taken:
            candidates.append(Candidate(event, math.exp(log_probability)))
    return candidates


def _fill_batch(runner: Runner, k: int, width: int, gaps: list[_Gap]) -> list[list[Candidate]]:
    events, context = runner.read_in_context([gap.events for gap in gaps])
    places = torch.arange(len(gaps)), torch.tensor([gap.at for gap in gaps])
    sources = runner.network.context_encoder.sources(events.pretrained[:, :, PARTICIPANTS])[places]
    found = beam_search(runner.likelihood, select(context, places), sources, width)
    by_gap = zip(*(field.tolist() for field in found), strict=True)
    return [
        _candidates(runner, gap, list(zip(*fields, strict=True)), k)
        for gap, fields in zip(gaps, by_gap, strict=True)
    ]


def fill(runner: Runner, chains: Sequence[Chain], positions: Sequence[int], k: int) -> list[list[Candidate]]:
    gaps = []
    for events, at in zip(chains, positions, strict=True):
        before, after = events[max(0, at - runner.reach) : at], events[at : at + runner.reach]
        gaps.append(_Gap([*map(normalise, before), Event(BLANK), *map(normalise, after)], len(before)))
    width = max(BEAM_WIDTH, k)
    return in_batches(partial(_fill_batch, runner, k, width), gaps, lambda gap: width, _HYPOTHESES_PER_BATCH)
