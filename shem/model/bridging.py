"""Proposes several events in a row."""

from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

from shem.events import Chain, Event
from shem.model.filling import ANY_EVENT, Gap, Request, fill
from shem.model.runner import Runner, regroup

_BEAM_WIDTH = 10


class CandidateChain(NamedTuple):
    """`probability` is that of all these events, given that so many are missing there."""

    events: list[Event]
    probability: float


def bridge(
    runner: Runner, sides: Sequence[tuple[Chain, Chain]], length: int, request: Request
) -> list[list[CandidateChain]]:
    """From left to right, each event seeing those before it and, across the rest, those after the gap."""
    sampling = request.seed is not None
    width = request.k if sampling else max(request.k, _BEAM_WIDTH)
    beams = [[CandidateChain([], 1.0)] for _ in sides]
    for step in range(length):
        unknown = [ANY_EVENT] * (length - step - 1)
        gaps = [
            Gap.between([*before, *start.events], ANY_EVENT, [*unknown, *after], runner.reach)
            for (before, after), beam in zip(sides, beams, strict=True)
            for start in beam
        ]
        # Keeping the best of many samples would no longer be a sample.
        filled = regroup(fill(runner, gaps, request._replace(k=1 if sampling and step else width)), beams)
        for beam, rows in zip(beams, filled, strict=True):
            longer = [
                CandidateChain([*start.events, event], start.probability * probability)
                for start, row in zip(beam, rows, strict=True)
                for event, probability in row
                if event not in start.events
            ]
            beam[:] = sorted(longer, key=attrgetter("probability"), reverse=True)[:width]
    return [beam[: request.k] for beam in beams]
