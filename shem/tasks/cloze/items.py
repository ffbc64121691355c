"""Builds cloze items from a corpus: one for each document, from its first six events."""

from collections.abc import Iterator

from shem.events import identity
from shem.tasks.readers.cloze import ClozeItem
from shem.tasks.sampling import Sample, Story

CHAIN_LENGTH = 6
WRONG_ANSWERS = 5
KINDS = ("inverse", "multiple-choice", "shuffled", "same-document")


def _against_other_documents(stories: list[Story], sample: Sample, cut: int) -> Iterator[ClozeItem]:
    for number, (name, events) in enumerate(stories):
        drawn = sample.draws("others", cut, name).sample(
            range(len(stories) - 1), min(WRONG_ANSWERS, len(stories) - 1)
        )
        others = [stories[other + (other >= number)][1] for other in drawn]
        yield ClozeItem(name, events[:cut], [chain[cut:CHAIN_LENGTH] for chain in [events, *others]])


def _against_shuffles(stories: list[Story], sample: Sample) -> Iterator[ClozeItem]:
    for name, events in stories:
        true, draws = events[1:CHAIN_LENGTH], sample.draws("shuffle", name)
        order = list(map(identity, true))
        if len(set(order)) > 1:
            shuffled = list(true)
            while list(map(identity, shuffled)) == order:
                draws.shuffle(shuffled)
            yield ClozeItem(name, events[:1], [true, shuffled])


def _against_later_events(stories: list[Story], sample: Sample) -> Iterator[ClozeItem]:
    length = CHAIN_LENGTH - 1
    for name, events in stories:
        if len(events) >= CHAIN_LENGTH + length:
            start = sample.draws("elsewhere", name).randint(CHAIN_LENGTH, len(events) - length)
            yield ClozeItem(name, events[:1], [events[1:CHAIN_LENGTH], events[start : start + length]])


def build_items(stories: list[Story], sample: Sample) -> dict[str, list[ClozeItem]]:
    """The items of each of `KINDS`, from documents of at least `CHAIN_LENGTH` events."""
    builders = (
        _against_other_documents(stories, sample, 1),
        _against_other_documents(stories, sample, CHAIN_LENGTH - 1),
        _against_shuffles(stories, sample),
        _against_later_events(stories, sample),
    )
    return {kind: list(items) for kind, items in zip(KINDS, builders, strict=True)}
