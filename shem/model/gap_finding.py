"""Says where in a chain an event is missing."""

import math
from collections.abc import Sequence

import torch

from shem.errors import ShemError
from shem.events import Chain
from shem.model.filling import ANY_EVENT
from shem.model.runner import EVENTS_PER_BATCH, Runner, in_batches, regroup
from shem.nn.gap_scorer import GapScorer
from shem.nn.presets.base import Network

# The scorer weighs the evidence. Before any, one place in five lacks an event, as in the benchmark.
_LOG_PRIOR_ODDS = math.log(1 / 4)
_REACH = 2


def gap_scorer(runner: Runner) -> GapScorer | None:
    """None for a model that has not learned to find gaps."""
    return runner.network.gaps if isinstance(runner.network, Network) and "gaps" in runner.trained else None


def gap_probabilities(runner: Runner, chains: Sequence[Chain]) -> list[list[float]]:
    """A long chain is read in overlapping stretches, so memory does not grow with it."""
    if (scorer := gap_scorer(runner)) is None:
        raise ShemError(
            "This model was trained without finding gaps. Mark them with [?], or train a base model."
        )

    def score(stretches: list[tuple[Chain, int]]) -> list[list[float]]:
        # The place after the last event needs a position, which is masked.
        events = runner.read([[*stretch, ANY_EVENT] for stretch, _ in stretches])
        events.mask[torch.arange(len(stretches)), [len(stretch) for stretch, _ in stretches]] = False
        rows = (scorer(events) + _LOG_PRIOR_ODDS).sigmoid().tolist()
        return [
            row[first : len(stretch) + 1][:EVENTS_PER_BATCH]
            for row, (stretch, first) in zip(rows, stretches, strict=True)
        ]

    starts = [range(0, len(chain) + 1, EVENTS_PER_BATCH) for chain in chains]
    stretches = [
        (chain[max(0, start - _REACH) : start + EVENTS_PER_BATCH + _REACH], min(start, _REACH))
        for chain, own in zip(chains, starts, strict=True)
        for start in own
    ]
    parts = regroup(in_batches(score, stretches, lambda stretch: len(stretch[0]) + 1), starts)
    return [[probability for part in own for probability in part] for own in parts]
