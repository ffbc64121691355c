"""Chains with one event removed."""

from typing import NamedTuple

from shem.events import Chain, Event
from shem.tasks.sampling import CHAIN_LENGTH, Sample, Story


class Removal(NamedTuple):
    id: str
    chain: Chain
    at: int

    @property
    def removed(self) -> Event:
        return self.chain[self.at]

    @property
    def rest(self) -> Chain:
        return [*self.chain[: self.at], *self.chain[self.at + 1 :]]

    @property
    def is_own_sentence(self) -> bool:
        """A neighbour from the same sentence often gives the event away."""
        sentence = self.removed.sentence
        return sentence is not None and all(event.sentence != sentence for event in self.rest)

    def verb(self, offset: int) -> str | None:
        return self.chain[self.at + offset].verb if 0 <= self.at + offset < len(self.chain) else None

    def record(self) -> dict[str, object]:
        return {"id": self.id, "chain": [event.to_dict() for event in self.chain], "removed": self.at}


def windows(events: Chain) -> list[Chain]:
    return [events[start : start + CHAIN_LENGTH] for start in range(len(events) - CHAIN_LENGTH + 1)]


def removals(stories: list[Story], sample: Sample, places: range = range(CHAIN_LENGTH)) -> list[Removal]:
    """One from each story, at a random one of the `places` in a random window."""
    found = []
    for name, events in stories:
        draws = sample.draws("gap", name)
        found.append(Removal(name, draws.choice(windows(events)), draws.choice(places)))
    return found
