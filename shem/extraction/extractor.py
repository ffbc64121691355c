"""Runs the parser and the frame tagger over texts, and gathers their events."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

import frames
from shem.batching import batches
from shem.errors import ShemError
from shem.events import BLANK, Event, normalise
from shem.events.verbs import is_listed, unambiguous
from shem.extraction.clauses import Clause, clauses
from shem.extraction.parser import parse
from shem.extraction.passages import Passage, Section, passages, sections
from shem.extraction.senses import tuple_usage
from shem.extraction.tree import Word

Lexicon = Mapping[str, str]
"""A user's own frame for each canonical verb."""

_CHARACTERS_AT_ONCE = 200_000


class Extracted(NamedTuple):
    """A section's events. Their spans are in the whole text; their sentences count from the section."""

    events: list[Event]
    sentences: int


def lexicon_key(verb: str) -> str:
    """A lexicon lists lemmas, so there "found" is not the past of find."""
    return unambiguous(verb.lower()) if is_listed(verb.lower()) else normalise(Event(verb)).verb


def _framed(found: Sequence[Clause], lexicon: Lexicon | None) -> Iterator[Event]:
    if lexicon is not None:
        events = (normalise(clause.event) for clause in found)
        return (normalise(event, frame=lexicon.get(event.verb)) for event in events)
    tagged = frames.tag([clause.usage for clause in found])
    return (normalise(clause.event, frame=frame) for clause, frame in zip(found, tagged, strict=True))


def tag_frames(events: Sequence[Event], lexicon: Lexicon | None = None) -> list[Event]:
    """Ready-made events, with a frame chosen from the tuple wherever the frame is `BLANK`."""
    wanting = [Clause(event, tuple_usage(event)) for event in events if event.frame == BLANK]
    tagged = _framed(wanting, lexicon)
    return [next(tagged) if event.frame == BLANK else event for event in events]


def _parsed(parts: Sequence[Section]) -> Iterator[tuple[int, Passage, list[Word]]]:
    """Each sentence, with the number of its section."""
    pieces = [(number, passage) for number, part in enumerate(parts) for passage in passages(part)]
    for (number, passage), sentences in zip(
        pieces, parse(passage.text for _, passage in pieces), strict=True
    ):
        yield from ((number, passage, sentence) for sentence in sentences)


def parse_sections(parts: Sequence[Section]) -> list[list[tuple[Passage, list[Word]]]]:
    """The sentences of each section as trees, for work that needs more than events."""
    found: list[list[tuple[Passage, list[Word]]]] = [[] for _ in parts]
    for number, passage, sentence in _parsed(parts):
        found[number].append((passage, sentence))
    return found


def extract_sections(parts: Sequence[Section], lexicon: Lexicon | None = None) -> list[Extracted]:
    """What a section gives never depends on the others."""
    found: list[list[Clause]] = [[] for _ in parts]
    counts = [0] * len(parts)
    for number, passage, sentence in _parsed(parts):
        found[number] += clauses(sentence, passage, counts[number])
        counts[number] += 1
    events = _framed([clause for part in found for clause in part], lexicon)
    return [Extracted(list(islice(events, len(part))), n) for part, n in zip(found, counts, strict=True)]


def joined(parts: Iterable[Extracted]) -> Iterator[Event]:
    """The events of one text, from those of its sections."""
    before = 0
    for events, sentences in parts:
        yield from (replace(e, sentence=before + (e.sentence or 0)) for e in events) if before else events
        before += sentences


def extract_many(texts: Iterable[str], lexicon: Lexicon | None = None) -> list[list[Event]]:
    """`extract` for each text."""
    if isinstance(texts, str):
        raise ShemError("extract_many takes a list of texts. For one text, call extract.")
    divided = []
    for text in texts:
        if not isinstance(text, str):
            raise ShemError(f"Expected text, but got {type(text).__name__}.")
        divided.append(sections(text))
    if lexicon is not None:
        lexicon = {lexicon_key(verb): frame for verb, frame in lexicon.items()}
    # The tagger's view of a clause is larger than its event, so only so many are held at once.
    groups = batches(chain.from_iterable(divided), lambda section: len(section.text), _CHARACTERS_AT_ONCE)
    parts = (part for batch in groups for part in extract_sections(batch, lexicon))
    return [list(joined(islice(parts, len(text)))) for text in divided]


def extract(text: str, lexicon: Lexicon | None = None) -> list[Event]:
    """The events of an English text, in the order of their verbs.

    A `lexicon` of verbs and their frames takes the place of FrameNet's.
    """
    return extract_many([text], lexicon)[0]
