"""Runs the parser over texts, a passage at a time, and gathers their events."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import frames
from shem.errors import ShemError
from shem.events import Event, normalise
from shem.extraction.clauses import clause_events
from shem.extraction.parser import load_parser

# A paragraph runs on over a line break that falls inside a sentence, as in hard-wrapped text.
_PARAGRAPH = re.compile(r"\S(?:[^\r\n]+|(?<![.!?:\"”\r\n])\r?\n(?=[ \t]*\S))*")
# Leftovers such as "(; )" from removed templates, citation marks and gap marks derail the parser.
_DEBRIS = re.compile(r"\([\s;,:]*\)|\[(\d+|\?)\]|[\s\0\ud800-\udfff]")
_MAX_PASSAGE = 5000
_PASSAGES_PER_BATCH = 64


def _passages(text: str) -> Iterator[tuple[int, str]]:
    """Paragraphs with their offsets, long ones cut at a sentence end to bound the parser's memory."""
    for paragraph in _PARAGRAPH.finditer(text):
        start, end = paragraph.span()
        while start < end:
            stop = min(start + _MAX_PASSAGE, end)
            if stop < end:
                cuts = (text.rfind(mark, start + 1, stop) for mark in (". ", " "))
                stop = next((cut + 1 for cut in cuts if cut > 0), stop)
            yield start, text[start:stop]
            start = stop


def _clean(passage: str) -> tuple[str, list[int] | range]:
    """The passage with single spaces and no debris, and where each of its characters stood."""
    blanked = _DEBRIS.sub(lambda found: " " * len(found.group()), passage)
    if "  " not in blanked and not blanked.startswith(" "):
        return blanked, range(len(blanked))
    runs = list(re.finditer(r"\S+(?: \S+)* ?", blanked))
    return "".join(run.group() for run in runs), [place for run in runs for place in range(*run.span())]


def _with_frame(event: Event) -> Event:
    """The event with its verb's most frequent frame, or failing that its bare verb's."""
    frame = frames.most_frequent_frame(event.verb) or frames.most_frequent_frame(event.verb.split()[0])
    return replace(event, frame=frame)


def _finish(event: Event, span: tuple[int, int], sentence: int) -> Event:
    # The first frame marks the verb as a lemma; the second follows any particle that it has gained.
    return _with_frame(normalise(_with_frame(replace(event, span=span, sentence=sentence))))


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

    def cleaned_passages() -> Iterator[tuple[str, tuple[int, int, list[int] | range]]]:
        for number, text in enumerate(texts):
            for offset, passage in _passages(text):
                clean, places = _clean(passage)
                yield clean, (number, offset, places)

    chains: list[list[Event]] = [[] for _ in texts]
    sentences = [0] * len(texts)
    parsed = load_parser().pipe(cleaned_passages(), as_tuples=True, batch_size=_PASSAGES_PER_BATCH)
    for doc, (number, offset, places) in parsed:
        for sentence in doc.sents:
            for event, start, end in clause_events(sentence):
                span = (offset + places[start], offset + places[end - 1] + 1)
                chains[number].append(_finish(event, span, sentences[number]))
            sentences[number] += 1
    return chains


def extract(text: str) -> list[Event]:
    """The events of an English text, in the order of their verbs."""
    return extract_many([text])[0]
