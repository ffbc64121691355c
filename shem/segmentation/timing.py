"""Carries times from timed pieces of text, such as words or subtitles, over to other units."""

import re
from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher

import numpy as np

from shem.errors import ShemError
from shem.segmentation.stream import Stream

_WORD = re.compile(r"[^\W_]+")
_WORDS_AT_ONCE = 1000
# Speakers overlap by less than this many seconds. A larger step back is a clock that was started again.
_OVERLAP = 10


def runs_forward(times: np.ndarray) -> bool:
    return bool((np.diff(times[:, 0]) > -_OVERLAP).all())


def _times_at(timed: Stream, offsets: np.ndarray) -> np.ndarray:
    """Within a timed piece, characters are taken to come at an even pace."""
    return np.interp(offsets, np.ravel(timed.spans), np.ravel(np.asarray(timed.times))).round(3)


def as_sentences(pieces: Stream) -> Stream:
    """The same text, with sentences for units in place of its words or subtitles."""
    stream = Stream.of_text((pieces.text or "").replace("\n", " "))
    if pieces.times is None or not len(stream):
        return stream
    return replace(stream, times=_times_at(pieces, np.array(stream.spans)))


def _matches(ours: list[str], theirs: list[str]) -> Iterator[tuple[int, int]]:
    """Pairs of equal words, found a stretch at a time so that the work is linear."""
    left = right = 0
    while left < len(ours) and right < len(theirs):
        stretches = ours[left : left + _WORDS_AT_ONCE], theirs[right : right + _WORDS_AT_ONCE]
        blocks = SequenceMatcher(None, *stretches, autojunk=False).get_matching_blocks()[:-1]
        if left + _WORDS_AT_ONCE < len(ours):
            # Near the end of a stretch, a short match may be chance.
            while blocks and blocks[-1].size < 3:
                blocks.pop()
        if not blocks:
            return
        yield from ((left + a + n, right + b + n) for a, b, size in blocks for n in range(size))
        left, right = left + blocks[-1].a + blocks[-1].size, right + blocks[-1].b + blocks[-1].size


def aligned(stream: Stream, timed: Stream) -> Stream:
    """The stream with times from another transcript of the same speech, which may differ here and there."""
    ours, theirs = (list(_WORD.finditer(one.text or "")) for one in (stream, timed))
    pairs = list(_matches([word[0].lower() for word in ours], [word[0].lower() for word in theirs]))
    if 2 * len(pairs) <= len(ours) or not pairs:
        raise ShemError(f"only {len(pairs):,} of the story's {len(ours):,} words are among the timed ones.")
    here, there = np.array([(ours[a].span(), theirs[b].span()) for a, b in pairs]).transpose(1, 0, 2)
    # From a unit's first word to its last, since a quotation mark beyond them would reach into the pause.
    starts, ends = np.array([word.span() for word in ours]).T
    spans = np.array(stream.spans)
    first = np.searchsorted(starts, spans[:, 0]).clip(max=len(ours) - 1)
    last = np.maximum(np.searchsorted(starts, spans[:, 1]) - 1, first)
    offsets = np.interp(np.c_[starts[first], ends[last]], here.ravel(), there.ravel())
    return replace(stream, times=_times_at(timed, offsets))
