"""Relates positions among a text's events to offsets among its characters."""

import re
from collections.abc import Iterator

from shem.events import Chain, Event, word_key
from shem.events.verbs import lemmatise, past
from shem.extraction.passages import Span, ends_abbreviation

_WORD = re.compile(r"[^\W\d_]+")
_SENTENCE_BREAK = re.compile(r"[.!?][\"”’')\]]*(?:\s+|\Z)|\n[^\S\n]*\n\s*")
# Punctuation, or else the first of the small words that lead up to a verb.
_CLAUSE_BREAKS = (
    re.compile(r"[,;:–—][\"”’]?\s+"),
    re.compile(r"\s(?=(?:and|but|or|then|so|when|while|because|who|which|that)\s)"),
    re.compile(r"\s(?=(?:after|before|to|is|are|was|were|ha[sd]|have|did|will|would|could)\s)"),
)


def _sentence_breaks(text: str, start: int, end: int) -> Iterator[re.Match[str]]:
    found = _SENTENCE_BREAK.finditer(text, start, end)
    return (mark for mark in found if mark[0].count("\n") > 1 or not ends_abbreviation(text, mark.start()))


def _find_verb(text: str, event: Event, start: int, end: int) -> Span:
    lemma = word_key(event.verb.split()[0]).rpartition("-")[2]
    forms = lemma, past(lemma)
    words = [
        w for w in _WORD.finditer(text, start, end) if (s := w[0].lower()) in forms or lemmatise(s) == lemma
    ]
    # In "the cook cooked", the first match is the subject.
    participants = f"{event.subject} {event.object}".split()
    verb = min(words, key=lambda word: word[0] in participants, default=None)
    return verb.span() if verb else (start, start)


class Places:
    """Events are in the order of their verbs, whereas their spans overlap, so the verbs decide."""

    def __init__(self, text: str, events: Chain) -> None:
        self._text, self._events = text, events
        self.spans = [event.span or (0, len(text)) for event in events]
        self.verbs: list[Span] = []
        reached = 0
        for event, (start, end) in zip(events, self.spans, strict=True):
            self.verbs.append(_find_verb(text, event, max(start, reached), end))
            reached = self.verbs[-1][1]

    def offset(self, position: int) -> int:
        """Where a writer would put an event that is missing just before this position."""
        text = self._text
        if position == len(self._events):
            last = next(_sentence_breaks(text, self.spans[-1][1], len(text)), None)
            return last.start() + len(last[0].rstrip()) if last else len(text.rstrip())
        start, verb = self.spans[position][0], self.verbs[position][0]
        low = self.verbs[position - 1][1] if position else 0
        high = start if start >= low else verb
        if position and self.spans[position - 1][1] <= high:
            low = self.spans[position - 1][1]
        if not position or self._events[position - 1].sentence != self._events[position].sentence:
            ends = (found.end() for found in _sentence_breaks(text, low, high))
            return max(ends, default=high if position else 0)
        breaks = (pattern.search(text, low, high) for pattern in _CLAUSE_BREAKS)
        return next((found.end() for found in breaks if found), high)
