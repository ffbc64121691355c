"""Typed transcripts, whose turns start with a time and perhaps a speaker."""

import re

from shem.segmentation.cells import number
from shem.segmentation.stream import Stream

_CLOCK = r"(?:\d{1,2}:)?\d{1,3}:[0-5]\d(?:[.,]\d+)?"
_TIME = rf"[\[(]?(?P<time>{_CLOCK})(?: ?(?:-->|[-–]) ?{_CLOCK})?[\])]?(?! ?(?i:[ap]\.?m\b))"
_NAME = r"[^\W\d_][\w.'’-]{0,30}(?: [^\W_a-z][\w.'’-]{0,30}){0,2}"
# "[0:25] Ann: words", "Ann [0:25]: words", or "Ann  0:25" on a line above the words.
_OPENINGS = [
    re.compile(rf"(?m)^[ \t]*{form}")
    for form in (
        rf"{_TIME}(?:[ \t]+[-–])?(?=\s)",
        rf"{_NAME}[ \t]+(?=[\[(]){_TIME}:?",
        rf"{_NAME}[ \t]+{_TIME}[ \t]*$",
    )
]
_SPEAKER = re.compile(rf"(?m)^[ \t]*{_NAME}:\s")
_SENTENCE_END = re.compile(r"(?m)[.!?:][\"”’]?[ \t]*$")
_FEWEST_TURNS, _MOST_LINES_A_TURN, _LONGEST_TITLE = 3, 3, 200


def spoken(texts: list[str], times: list) -> Stream:
    """Timed pieces of speech. Speakers' names, if most have one, would count as a change of cast."""
    if sum(bool(_SPEAKER.match(text.lstrip())) for text in texts) > max(len(texts) / 2, 1):
        texts = [_SPEAKER.sub("", text) for text in texts]
    stream = Stream.of_rows([" ".join(text.split()) for text in texts])
    return stream.with_times(times) if times else stream


def _turns(text: str) -> list[re.Match[str]]:
    return max((list(opening.finditer(text)) for opening in _OPENINGS), key=len)


def is_transcript(head: str) -> bool:
    """Lines of prose may start with a time of day or a verse's number too, so any doubt makes it prose."""
    turns, lines = _turns(head), sum(not line.isspace() for line in head.splitlines(keepends=True))
    if len(turns) < max(_FEWEST_TURNS, lines / _MOST_LINES_A_TURN):
        return False
    title, times = head[: turns[0].start()], [number(turn["time"]) for turn in turns]
    is_bare = turns[0][0].strip() == turns[0]["time"] and turns[0]["time"].count(":") == 1
    is_timed = times == sorted(times) and (times[0] < 60 or not is_bare)
    return is_timed and len(title) <= _LONGEST_TITLE and not _SENTENCE_END.search(title)


def read_transcript(text: str) -> Stream:
    """What stands above the first turn is its title."""
    turns = _turns(text)
    ends = [*(turn.start() for turn in turns[1:]), len(text)]
    texts = [text[turn.end() : end] for turn, end in zip(turns, ends, strict=True)]
    return spoken(texts, [number(turn["time"]) for turn in turns])
