"""Runs the parser over texts, a passage at a time, and gathers their events."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from shem.errors import ShemError
from shem.events import Event, normalise, with_frequent_frame
from shem.extraction.clauses import clause_events
from shem.extraction.parser import load_parser
from shem.extraction.passages import Section, passages, sections

_PASSAGES_PER_BATCH = 64


class Extracted(NamedTuple):
    """A section's events. Their spans are in the whole text; their sentences count from the section."""

    events: list[Event]
    sentences: int


def extract_sections(parts: Sequence[Section]) -> list[Extracted]:
    """What a section gives never depends on the others."""
    pieces = [(each.text, (number, each)) for number, part in enumerate(parts) for each in passages(part)]
    chains: list[list[Event]] = [[] for _ in parts]
    sentences = [0] * len(parts)
    parsed = load_parser().pipe(pieces, as_tuples=True, batch_size=_PASSAGES_PER_BATCH) if pieces else ()
    for doc, (number, passage) in parsed:
        for sentence in doc.sents:
            for event, start, end in clause_events(sentence, passage.prefixes):
                placed = replace(event, span=passage.span(start, end), sentence=sentences[number])
                chains[number].append(with_frequent_frame(normalise(placed)))
            sentences[number] += 1
    return list(map(Extracted, chains, sentences))


def joined(parts: Iterable[Extracted]) -> Iterator[Event]:
    """The events of one text, from those of its sections."""
    before = 0
    for events, sentences in parts:
        yield from (replace(e, sentence=before + (e.sentence or 0)) for e in events) if before else events
        before += sentences


def extract_many(texts: Iterable[str]) -> list[list[Event]]:
    """The events of each text, in the order of their verbs."""
    if isinstance(texts, str):
        raise ShemError("extract_many takes a list of texts. For one text, call extract.")
    texts = list(texts)
    for text in texts:
        if not isinstance(text, str):
            raise ShemError(f"Expected text, but got {type(text).__name__}.")
    divided = [sections(text) for text in texts]
    parts = iter(extract_sections([section for text in divided for section in text]))
    return [list(joined(islice(parts, len(text)))) for text in divided]


def extract(text: str) -> list[Event]:
    """The events of an English text, in the order of their verbs."""
    return extract_many([text])[0]
