"""shem's own prediction error, and the shift in its abstract frames."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from shem.batching import batches
from shem.events import Chain
from shem.model import Model
from shem.segmentation.method import Method, Signal, relative_signal, standard_scores
from shem.segmentation.stream import Stream
from shem.stories.models import loaded

_GAPS_AT_ONCE = 1000


def _abstract(model: Model, chains: Sequence[Chain]) -> list[set[str]]:
    """The baselines have none, which leaves the prediction error."""
    if not model.has_frames:
        return [set() for _ in chains]
    return [set(frames.abstract) for frames in model.frames_many(chains)]


def _measures(model: Model, sides: Sequence[tuple[Chain, Chain]]) -> list[tuple[float, float, float]]:
    """At each gap: the next event's surprise, what the past adds to that of the next few, and the shift."""
    before, after = zip(*sides, strict=True)
    together = model.surprise_many([*past, *future] for past, future in sides)
    found = zip(
        before,
        together,
        model.surprise_many(after),
        *(_abstract(model, side) for side in (before, after)),
        strict=True,
    )
    measures = []
    for past, given, alone, old, new in found:
        shift = len(old ^ new) / max(1, len(old | new))
        measures.append((given[len(past)], sum(given[len(past) :]) - sum(alone), shift))
    return measures


class Surprise(Method):
    """Rare words are surprising anywhere, so the error counts mostly as far as the past fails to lower it."""

    reads_with_model: ClassVar[bool] = True

    model: Any = None
    window: int = Field(4, ge=1, le=32)
    error_weight: float = Field(0.3, ge=0)
    context_weight: float = Field(1, ge=0)
    frame_weight: float = Field(0.25, ge=0)

    def score(self, stream: Stream) -> Signal:
        model, units, width = loaded(self.model), stream.events, self.window
        events = [event for unit in units for event in unit]
        firsts = np.cumsum([0, *map(len, units)]).tolist()
        gaps = [at for at, unit in enumerate(units) if unit and firsts[at]]
        strengths = np.zeros(len(units))
        if gaps:
            sides = (
                (events[max(0, at - width) : at], events[at : at + width]) for at in (firsts[n] for n in gaps)
            )
            rows = [
                row for batch in batches(sides, lambda _: 1, _GAPS_AT_ONCE) for row in _measures(model, batch)
            ]
            scores = np.apply_along_axis(standard_scores, 0, np.array([(0, 0, 0), *rows]))
            weights = self.error_weight, self.context_weight, self.frame_weight
            strengths[gaps] = relative_signal(scores @ weights).strengths[1:]
        return Signal(strengths)
