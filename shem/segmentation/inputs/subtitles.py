"""Timed pieces of speech: SubRip and WebVTT subtitles, and Whisper's JSON."""

import html
import json
import re
from itertools import pairwise

from shem.errors import ShemError
from shem.files import StrPath, at_line, read_text
from shem.segmentation.cells import number
from shem.segmentation.stream import Stream

CUE = re.compile(r"^[ \t]*\d+:\d\d[\d:.,]*[ \t]*-->", re.MULTILINE)
WHISPER = re.compile(r'\s*\{\s*"(text|segments)"')
_STYLING = re.compile(
    r"</?(?:[biuc]|v|font|lang|ruby|rt|\d\d:[\d:.]+)(?:[ .][^<>]{0,200})?>|\{\\[^{}]{0,80}\}"
)


def _pieces(texts: list[str], times: list[tuple[float, float]]) -> Stream:
    stream = Stream.of_rows([" ".join(text.split()) for text in texts])
    return stream.with_times(times) if times else stream


def read_subtitles(path: StrPath) -> Stream:
    lines = [line.strip() for line in read_text(path).split("\n")]
    cues = [at for at, line in enumerate(lines) if re.match(r"\S{0,20}\d\S{0,20}\s*-->", line)]
    if not cues and any(line and not line.startswith("WEBVTT") for line in lines):
        raise ShemError(f"{path} has no line of times, such as 00:00:01,000 --> 00:00:04,000.")
    texts, times = [], []
    for at, following in pairwise([*cues, len(lines)]):
        start, _, rest = lines[at].partition("-->")
        with at_line(path, at + 1):
            times.append((number(start.strip()), number("".join(rest.split()[:1]))))
        # After an empty line come notes, and the next cue's name or number.
        spoken = "\n".join(lines[at + 1 : following])
        if following < len(lines) and lines[following - 1].isdigit():
            spoken = spoken.rpartition("\n")[0]
        texts.append(html.unescape(_STYLING.sub("", f"\n{spoken}".partition("\n\n")[0])))
    return _pieces(texts, times)


def read_whisper(path: StrPath) -> Stream | None:
    """None for any other JSON."""
    try:
        parts = json.loads(read_text(path))["segments"]
        return _pieces([part["text"] for part in parts], [(part["start"], part["end"]) for part in parts])
    except (json.JSONDecodeError, KeyError, TypeError, AttributeError):
        return None
