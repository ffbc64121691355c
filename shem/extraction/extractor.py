"""Runs the parser over texts, a passage at a time, and gathers their events."""

from collections.abc import Iterable
from dataclasses import replace

from shem.errors import ShemError
from shem.events import Event, normalise, with_frequent_frame
from shem.extraction.clauses import clause_events
from shem.extraction.parser import load_parser
from shem.extraction.passages import passages

_PASSAGES_PER_BATCH = 64


def extract_many(texts: Iterable[str]) -> list[list[Event]]:
    """The events of each text, in the order of their verbs."""
    if isinstance(texts, str):
        raise ShemError("extract_many takes a list of texts. For one text, call extract.")
    texts = list(texts)
    for text in texts:
        if not isinstance(text, str):
            raise ShemError(f"Expected text, but got {type(text).__name__}.")
    if not any(text.strip() for text in texts):
        return [[] for _ in texts]

    pieces = ((part.text, (number, part)) for number, text in enumerate(texts) for part in passages(text))
    chains: list[list[Event]] = [[] for _ in texts]
    sentences = [0] * len(texts)
    for doc, (number, passage) in load_parser().pipe(pieces, as_tuples=True, batch_size=_PASSAGES_PER_BATCH):
        for sentence in doc.sents:
            for event, start, end in clause_events(sentence, passage.prefixes):
                placed = replace(event, span=passage.span(start, end), sentence=sentences[number])
                chains[number].append(with_frequent_frame(normalise(placed)))
            sentences[number] += 1
    return chains


def extract(text: str) -> list[Event]:
    """The events of an English text, in the order of their verbs."""
    return extract_many([text])[0]
