"""Typed transcripts, whose turns start with a time and perhaps a speaker."""

import re

from shem.segmentation.cells import number
from shem.segmentation.stream import Stream

_TIME = r"[\[(]?(?P<time>(?:\d{1,2}:)?\d{1,3}:[0-5]\d(?:[.,]\d+)?)[\])]?"
_NAME = r"[^\W\d_][\w.'’-]{0,30}(?: [\w.'’-]{1,30}){0,2}"
# "[0:25] Ann: words", "Ann [0:25]: words", or "Ann  0:25" on a line above the words.
_OPENINGS = [
    re.compile(rf"(?m)^[ \t]*{form}")
    for form in (
        rf"{_TIME}(?:[ \t]+[-–])?(?=\s)",
        rf"{_NAME}[ \t]+(?=[\[(]){_TIME}:?",
        rf"{_NAME}[ \t]+{_TIME}[ \t]*$",
    )
]
_SPEAKER = re.compile(rf"\s*{_NAME}:\s")
_FEWEST_TURNS, _MOST_LINES_A_TURN = 3, 3


def spoken(texts: list[str], times: list) -> Stream:
    """Timed pieces of speech. Speakers' names, if most have one, would count as a change of cast."""
    labels = list(map(_SPEAKER.match, texts))
    if sum(map(bool, labels)) > max(len(texts) / 2, 1):
        texts = [text[label.end() :] if label else text for text, label in zip(texts, labels, strict=True)]
    stream = Stream.of_rows([" ".join(text.split()) for text in texts])
    return stream.with_times(times) if times else stream


def _turns(text: str) -> list[re.Match[str]]:
    return max((list(opening.finditer(text)) for opening in _OPENINGS), key=len)


def is_transcript(head: str) -> bool:
    """Prose, too, may start a line with a time now and then."""
    lines = sum(not line.isspace() for line in head.splitlines(keepends=True))
    return len(_turns(head)) >= max(_FEWEST_TURNS, lines / _MOST_LINES_A_TURN)


def read_transcript(text: str) -> Stream:
    """What stands above the first turn is its title."""
    turns = _turns(text)
    ends = [*(turn.start() for turn in turns[1:]), len(text)]
    texts = [text[turn.end() : end] for turn, end in zip(turns, ends, strict=True)]
    return spoken(texts, [number(turn["time"]) for turn in turns])
