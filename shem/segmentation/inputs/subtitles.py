"""Timed pieces of speech: SubRip and WebVTT subtitles, and Whisper's JSON."""

import html
import json
import re
from itertools import pairwise

from shem.errors import ShemError
from shem.files.reading import StrPath, at_line, read_text
from shem.segmentation.cells import number
from shem.segmentation.inputs.transcripts import spoken
from shem.segmentation.stream import Stream

CUE = re.compile(r"^[ \t]*\d+:\d\d[\d:.,]*[ \t]*-->", re.MULTILINE)
WHISPER = re.compile(r'\s*\{\s*"(text|segments|task|language|duration)"')
_WORD_TIME = re.compile(r"<\d\d:[\d:.]+><c>")
_STYLING = re.compile(
    r"</?(?:[biuc]|v|font|lang|ruby|rt|\d\d:[\d:.]+)(?:[ .][^<>]{0,200})?>|\{\\[^{}]{0,80}\}"
)


def _unrolled(
    texts: list[str], times: list[tuple[float, float]]
) -> tuple[list[str], list[tuple[float, float]]]:
    """Automatic captions, which time their words, show each line again above the next."""
    kept, kept_times, shown = [], [], None
    for text, when in zip(texts, times, strict=True):
        lines = text.strip().splitlines()
        if new := lines[lines[:1] == [shown] :]:
            kept.append("\n".join(new))
            kept_times.append(when)
            shown = new[-1]
    return kept, kept_times


def read_subtitles(path: StrPath) -> Stream:
    content = read_text(path)
    if re.search(r"-->.*\n\n", content) and not re.search(r"\S\n\S", content):
        # Every line end was doubled, as when a file is converted for Windows twice.
        content = content.replace("\n\n", "\n")
    lines = [line.strip() for line in content.split("\n")]
    cues = [at for at, line in enumerate(lines) if re.match(r"\S{0,20}\d\S{0,20}\s*-->", line)]
    if not cues and any(line and not line.startswith("WEBVTT") for line in lines):
        raise ShemError(f"{path} has no line of times, such as 00:00:01,000 --> 00:00:04,000.")
    texts, times = [], []
    for at, following in pairwise([*cues, len(lines)]):
        start, _, rest = lines[at].partition("-->")
        with at_line(path, at + 1):
            times.append((number(start.strip()), number("".join(rest.split()[:1]))))
        # After an empty line come notes, and the next cue's name or number.
        said = "\n".join(lines[at + 1 : following])
        if following < len(lines) and (lines[following - 1].isdigit() or not lines[following - 2]):
            said = said.rpartition("\n")[0]
        texts.append(html.unescape(_STYLING.sub("", said.lstrip().partition("\n\n")[0])))
    return spoken(*_unrolled(texts, times)) if _WORD_TIME.search(content) else spoken(texts, times)


def read_whisper(path: StrPath) -> Stream | None:
    """None for any other JSON."""
    try:
        parts = json.loads(read_text(path))["segments"]
        return spoken([part["text"] for part in parts], [(part["start"], part["end"]) for part in parts])
    except (json.JSONDecodeError, KeyError, TypeError, AttributeError):
        return None
