"""The gaps that a document marks with `[?]`."""

import re
from bisect import bisect_right
from typing import NamedTuple

from shem.corpus.documents import Document
from shem.events import BLANK, Event


class MarkedStory(NamedTuple):
    """Each gap is the position in `events` that a missing event would take."""

    events: list[Event]
    gaps: list[int]


def marked_story(document: Document) -> MarkedStory:
    """From an extracted document. Among ready-made events, a gap is an event whose verb is `[?]`."""
    if document.text is None:
        marks = [place for place, event in enumerate(document.events) if event.verb == BLANK]
        events = [event for event in document.events if event.verb != BLANK]
        return MarkedStory(events, [place - earlier for earlier, place in enumerate(marks)])
    ends = sorted(event.span[1] for event in document.events if event.span)
    offsets = [mark.start() for mark in re.finditer(re.escape(BLANK), document.text)]
    return MarkedStory(document.events, [bisect_right(ends, offset) for offset in offsets])
