"""Cuts a text into pieces that the parser reads well, and remembers where each came from."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

# A paragraph runs on over a line break that falls inside a sentence, as in hard-wrapped text.
_PARAGRAPH = re.compile(r"\S(?:[^\r\n]+|(?<![.!?:\"”\r\n])\r?\n(?=[ \t]*\S))*")
# Leftovers such as "(; )" from removed templates, citation marks and gap marks derail the parser.
_DEBRIS = re.compile(r"\([\s;,:]*\)|\[(\d+|\?)\]|[^\S ]|[\0\ud800-\udfff]")
# So do these: it would read "co-wrote" as three verbs.
_PREFIX = re.compile(r"(?<![\w-])(?:co|de|pre|re)-(?=[a-z]{3})")
_MAX_PASSAGE = 5000


class Passage(NamedTuple):
    text: str
    places: Sequence[int]  # where each character stood in the whole text
    prefixes: dict[int, str]  # those taken off, by the offset of the word that they came from

    def span(self, start: int, end: int) -> tuple[int, int]:
        """A range of this passage as a range of the whole text."""
        return self.places[start] - len(self.prefixes.get(start, "")), self.places[end - 1] + 1


def _blank(found: re.Match[str]) -> str:
    return " " * len(found.group())


def _clean(raw: str, offset: int) -> Passage:
    text = _PREFIX.sub(_blank, _DEBRIS.sub(_blank, raw))
    places: Sequence[int] = range(offset, offset + len(text))
    if "  " in text or text.startswith(" "):
        runs = list(re.finditer(r"\S+(?: \S+)* ?", text))
        text = "".join(run.group() for run in runs)
        places = [offset + place for run in runs for place in range(*run.span())]
    prefixes = {bisect_left(places, offset + found.end()): found.group() for found in _PREFIX.finditer(raw)}
    return Passage(text, places, prefixes)


def passages(text: str) -> Iterator[Passage]:
    """Paragraphs, with long ones cut at a sentence end to bound the parser's memory."""
    for paragraph in _PARAGRAPH.finditer(text):
        start, end = paragraph.span()
        while start < end:
            stop = min(start + _MAX_PASSAGE, end)
            if stop < end:
                cuts = (text.rfind(mark, start + 1, stop) for mark in (". ", " "))
                stop = next((cut + 1 for cut in cuts if cut > 0), stop)
            yield _clean(text[start:stop], start)
            start = stop
