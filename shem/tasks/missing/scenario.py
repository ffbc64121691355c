"""The paper's protocol for missing events: hide one of two events that share a scenario frame."""

from itertools import permutations

import frames
from shem.events import Chain
from shem.model import Model
from shem.tasks.missing.removals import Removal, windows
from shem.tasks.perplexity import TOKENS_PER_CHAIN, vocabulary_note
from shem.tasks.report import Report, perplexity
from shem.tasks.sampling import Sample, Story


def _scenario_mates(chain: Chain) -> list[int]:
    """The events that share a scenario frame with an event of a different frame."""
    above = [
        set(frames.project(event.frame, "scenario")) - {event.frame} if event.frame else set()
        for event in chain
    ]
    pairs = permutations(range(len(chain)), 2)
    return sorted({a for a, b in pairs if above[a] & above[b] and chain[a].frame != chain[b].frame})


def evaluate_scenario(model: Model, data: str, stories: list[Story], sample: Sample) -> list[Report]:
    gaps = []
    for name, events in stories:
        if options := [
            Removal(name, chain, at) for chain in windows(events) for at in _scenario_mates(chain)
        ]:
            gaps.append(sample.draws("scenario", name).choice(options))
    if not gaps or not model.reconstructs:
        return []
    chains = [gap.chain for gap in gaps]
    scores = {
        "one event hidden": model.reconstructor(chains, hidden=[gap.at for gap in gaps]),
        "none hidden": model.reconstructor(chains),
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
            "scenario reconstruction perplexity",
            data,
            figures,
            predictions,
            [vocabulary_note(model.vocabulary)],
        )
    ]
