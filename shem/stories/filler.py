"""Chooses the gaps of stories, and proposes events for them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from numbers import Real
from typing import TYPE_CHECKING, Unpack

from shem.errors import ShemError, refuse_misspelt
from shem.stories.models import ModelSource, loaded
from shem.stories.story import Gap, Story

if TYPE_CHECKING:
    from shem.model import Candidate
    from shem.model.arguments import FillOptions

FilledGap = tuple[Gap, list["Candidate"]]

# Twice the prior of `Model.gaps`.
_LIKELY = 0.4


def chosen_positions(probabilities: Sequence[float], threshold: float | None) -> list[int]:
    """With no threshold: the likeliest place between events, or after the only one, and any likely other."""
    between = range(1, len(probabilities) - 1)
    best = max(between, key=probabilities.__getitem__, default=1) if threshold is None else None
    lowest = _LIKELY if threshold is None else threshold
    return [at for at, probability in enumerate(probabilities) if at == best or probability >= lowest]


class Filler:
    """A model and the settings to fill with. They are checked here, so that no row is blamed for them."""

    def __init__(
        self, model: ModelSource, k: int, threshold: float | None, **options: Unpack["FillOptions"]
    ) -> None:
        if threshold is not None and not (isinstance(threshold, Real) and 0 <= float(threshold) <= 1):
            raise ShemError(f"threshold must be a probability from 0 to 1, but is {threshold!r}.")
        refuse_misspelt(options, ["model", "threshold"])
        self.model, self._k, self._threshold, self._options = loaded(model), k, threshold, options
        self.model.fill_many([], [], k, **options)

    def fill(self, stories: Sequence[Story]) -> list[list[FilledGap]]:
        gaps = self._gaps(stories)
        # The second gap at a position waits for the first one's best candidate, so they take turns.
        seen: Counter[tuple[int, int]] = Counter()
        turns: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for place in ((number, gap.position) for number, own in enumerate(gaps) for gap in own):
            turns[seen[place]].append(place)
            seen[place] += 1

        reach = self.model.runner.reach
        before = {(number, at): stories[number].events[max(0, at - reach) : at] for number, at in seen}
        filled: dict[tuple[int, int], list[list[Candidate]]] = defaultdict(list)
        for places in turns.values():
            chains = [before[n, at] + stories[n].events[at : at + reach] for n, at in places]
            fills = self.model.fill_many(chains, [len(before[p]) for p in places], self._k, **self._options)
            for place, candidates in zip(places, fills, strict=True):
                filled[place].append(candidates)
                before[place] = [*before[place], *(best.event for best in candidates[:1])][-reach:]
        return [[(gap, filled[n, gap.position].pop(0)) for gap in own] for n, own in enumerate(gaps)]

    def _gaps(self, stories: Sequence[Story]) -> list[list[Gap]]:
        gaps = [story.marks for story in stories]
        unmarked = [number for number, story in enumerate(stories) if story.events and not story.marks]
        # A model that was trained without finding gaps can still fill marked ones.
        scores = self.model.gaps_many(stories[number].events for number in unmarked) if unmarked else []
        for number, probabilities in zip(unmarked, scores, strict=True):
            positions = chosen_positions(probabilities, self._threshold)
            gaps[number] = [Gap(at, stories[number].offset(at), probabilities[at]) for at in positions]
        return gaps
