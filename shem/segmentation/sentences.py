"""Cuts a text into sentences, the same for every method, and finds what is quoted."""

import re
from collections.abc import Iterator
from itertools import pairwise

from shem.extraction import parse_sections, sections
from shem.extraction.passages import Span, ends_abbreviation

_STOP = re.compile(r"""(?<![.!?…])([.!?…]+)["”’')\]_*]{0,4}\s+(?=\S)|[。！？]+[」』”]?\s*|\n[^\S\n]*\n\s*""")
_OPENING_MARKS = "\"“‘'([_*"
_QUOTATION = re.compile(
    r"""(?:“|(?<![^\s(\[:,—-])"(?=\S))[^"“”]{0,1500}(?:”|(?<=\S)"|"(?!\S))"""
    r"""|(?<!\S)['‘](?=[A-Z])(?:[^'‘’]|['’](?=\w)){0,600}(?<=[,.!?])['’]"""
)
_LETTER = re.compile(r"[^\W_]")
_WORD = re.compile(r"\S+")
# Beyond this, it is less likely a sentence than speech that was typed without full stops.
_LONGEST_SENTENCE = 120
_WORDS_PER_PIECE = 20


def _stops(text: str) -> Iterator[int]:
    # Where nothing has a capital, a small letter says nothing against a new sentence.
    caseless = text.islower()
    for stop in _STOP.finditer(text):
        if stop[1] and stop[0].count("\n") < 2:
            following = text[stop.end() : stop.end() + 5].lstrip(_OPENING_MARKS)[:1]
            shortened = stop[1] == "." and ends_abbreviation(text, stop.start())
            if shortened or (following.islower() and not caseless):
                continue
        yield stop.end()


def _unpunctuated(text: str, start: int, end: int) -> Iterator[int]:
    """Sentence starts from line breaks, or else from the parser, or else every so many words."""
    run = text[start:end]
    if len(run.split()) <= _LONGEST_SENTENCE or len(re.findall("[,;]", run)) > len(run) // 150:
        return
    cuts = [line.end() for line in re.finditer(r"\n\s*", run.rstrip())] or [
        passage.places[words[0].start]
        for part in sections(run)
        for passage, words in parse_sections([part])[0]
    ]
    for left, right in pairwise([0, *cuts, len(run)]):
        words = [word.start() for word in _WORD.finditer(run, left, right)]
        pieces = words[::_WORDS_PER_PIECE] if len(words) > _LONGEST_SENTENCE // 2 else [left]
        yield from (start + piece for piece in pieces)


def sentence_spans(text: str) -> list[Span]:
    """Each sentence without the space around it. Marks that stand alone join the sentence before."""
    edges = [0, *_stops(text), len(text)]
    inner = [cut for start, end in pairwise(edges) for cut in _unpunctuated(text, start, end)]
    spans: list[Span] = []
    for start, end in pairwise(sorted({*edges, *inner})):
        piece = text[start:end]
        span = end - len(piece.lstrip()), start + len(piece.rstrip())
        if _LETTER.search(piece):
            spans.append(span)
        elif spans and not piece.isspace():
            spans[-1] = spans[-1][0], span[1]
    return spans


def quoted_characters(text: str) -> bytearray:
    """For each character, 1 if it follows an opening quotation mark and comes before the closing one."""
    inside = bytearray(len(text))
    for quotation in _QUOTATION.finditer(text):
        start, end = quotation.span()
        inside[start + 1 : end] = b"\1" * (end - start - 1)
    return inside
