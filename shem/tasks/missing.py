"""Missing events: does `fill` find the event that was removed, and the paper's scenario protocol."""

from itertools import permutations
from pathlib import Path
from typing import NamedTuple

import numpy as np

import frames
from shem.corpus.storage import Corpus
from shem.corpus.vocabulary import VERB
from shem.events import Chain, Event, identity, with_frequent_frame
from shem.files import StrPath
from shem.model import Model
from shem.tasks.baselines import VerbBigrams
from shem.tasks.reconstruction import CHAIN_LENGTH, TOKENS_PER_CHAIN, infer_frames, rebuild, vocabulary_note
from shem.tasks.report import Report, percentage, perplexity
from shem.tasks.sampling import Sample, Story

_CUTOFFS = (1, 10)
_MATCHED_ON = {"verb": lambda event: event.verb, "frame": lambda event: event.frame, "event": identity}


class _Gap(NamedTuple):
    id: str
    chain: Chain
    at: int

    @property
    def removed(self) -> Event:
        return self.chain[self.at]

    @property
    def rest(self) -> Chain:
        return [*self.chain[: self.at], *self.chain[self.at + 1 :]]

    def verb(self, offset: int) -> str | None:
        return self.chain[self.at + offset].verb if 0 <= self.at + offset < len(self.chain) else None

    def record(self) -> dict[str, object]:
        return {"id": self.id, "chain": [event.to_dict() for event in self.chain], "removed": self.at}


def _windows(events: Chain) -> list[Chain]:
    return [events[start : start + CHAIN_LENGTH] for start in range(len(events) - CHAIN_LENGTH + 1)]


def _baselines(model: Model, data: Path, gaps: list[_Gap], k: int) -> dict[str, list[list[Event]]]:
    commonest = model.runner.vocabulary.listed(VERB)[:k]
    verbs = {"verb frequency": [commonest] * len(gaps)}
    if data.is_dir() and next(Corpus(data).tables("train"), None) is not None:
        bigrams = VerbBigrams(Corpus(data))
        verbs["two-sided verb bigrams"] = [bigrams.likeliest(gap.verb(-1), gap.verb(1), k) for gap in gaps]
    return {
        system: [[with_frequent_frame(Event(verb)) for verb in row] for row in rows]
        for system, rows in verbs.items()
    }


def _recall(model: Model, data: Path, stories: list[Story], sample: Sample) -> Report:
    gaps = []
    for name, events in stories:
        draws = sample.draws("gap", name)
        gaps.append(_Gap(name, draws.choice(_windows(events)), draws.randrange(CHAIN_LENGTH)))
    k = max(_CUTOFFS)
    fills = model.fill_many([gap.rest for gap in gaps], [gap.at for gap in gaps], k)
    proposals = {
        "shem fill": [[fill.event for fill in row] for row in fills],
        **_baselines(model, data, gaps, k),
    }
    figures = []
    for part, key in _MATCHED_ON.items():
        # An event with no frame counts only for its verb and as a whole.
        wanted = [key(gap.removed) for gap in gaps]
        scorable = [answer is not None for answer in wanted]
        for cutoff in _CUTOFFS:
            for system in ["shem fill"] if part == "event" else proposals:
                hits = [
                    answer in map(key, row[:cutoff])
                    for answer, row in zip(wanted, proposals[system], strict=True)
                ]
                figures.append(
                    percentage(system, f"{part} recall at {cutoff}", np.logical_and(hits, scorable), scorable)
                )
    predictions = [
        gap.record()
        | {"proposals": {system: [e.to_dict() for e in rows[n]] for system, rows in proposals.items()}}
        for n, gap in enumerate(gaps)
    ]
    return Report("missing events", str(data), figures, predictions)


def _scenario_mates(chain: Chain) -> list[int]:
    """The events that share a scenario frame with an event of a different frame."""
    above = [
        set(frames.project(event.frame, "scenario")) - {event.frame} if event.frame else set()
        for event in chain
    ]
    pairs = permutations(range(len(chain)), 2)
    return sorted({a for a, b in pairs if above[a] & above[b] and chain[a].frame != chain[b].frame})


def _scenario(model: Model, data: Path, stories: list[Story], sample: Sample) -> list[Report]:
    gaps = []
    for name, events in stories:
        if options := [_Gap(name, chain, at) for chain in _windows(events) for at in _scenario_mates(chain)]:
            gaps.append(sample.draws("scenario", name).choice(options))
    if not gaps:
        return []
    runner, chains = model.runner, [gap.chain for gap in gaps]
    scores = {
        "one event hidden": rebuild(runner, chains, infer_frames(runner, chains, [gap.at for gap in gaps])),
        "none hidden": rebuild(runner, chains, infer_frames(runner, chains)),
    }
    tokens = [TOKENS_PER_CHAIN] * len(gaps)
    figures = [
        perplexity(layer, metric, values, tokens)
        for metric, by in scores.items()
        for layer, values in by.items()
    ]
    predictions = [
        gap.record()
        | {"log_probability": {layer: float(v[n]) for layer, v in scores["one event hidden"].items()}}
        for n, gap in enumerate(gaps)
    ]
    return [
        Report(
            "scenario reconstruction perplexity", str(data), figures, predictions, [vocabulary_note(runner)]
        )
    ]


def evaluate_missing(model: Model, data: StrPath, sample: Sample | None = None) -> list[Report]:
    """One five-event chain from each document, with one event removed."""
    data, sample = Path(data), sample or Sample()
    stories = sample.stories(data, CHAIN_LENGTH)
    return [_recall(model, data, stories, sample), *_scenario(model, data, stories, sample)]
