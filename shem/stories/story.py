"""A document's events, and the gaps that it marks with `[?]`."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from shem.corpus.inputs.document import Document
from shem.events import BLANK, Event
from shem.extraction import extract_many, tag_frames
from shem.stories.places import Places


class Gap(NamedTuple):
    """Just before `events[position]`, at `offset` in the text if there is one."""

    position: int
    offset: int | None
    probability: float = 1.0


@dataclass
class Story:
    """`told` may hold marks: among ready-made events, one is an event whose verb is `[?]`."""

    text: str | None
    told: list[Event]

    @cached_property
    def events(self) -> list[Event]:
        return [event for event in self.told if event.verb != BLANK]

    @cached_property
    def places(self) -> Places:
        return Places(self.text or "", self.events)

    @cached_property
    def marks(self) -> list[Gap]:
        if not self.events:
            return []
        if self.text is None:
            marked = (place for place, event in enumerate(self.told) if event.verb == BLANK)
            return [Gap(place - earlier, None) for earlier, place in enumerate(marked)]
        offsets = (mark.start() for mark in re.finditer(re.escape(BLANK), self.text))
        return [Gap(bisect_left(self.places.verbs, (offset, offset)), offset) for offset in offsets]

    def offset(self, position: int) -> int | None:
        return None if self.text is None else self.places.offset(position)


def read_stories(documents: Sequence[Document]) -> list[Story]:
    parsed = extract_many([document.text or "" for document in documents])
    return [
        Story(document.text, tag_frames(document.events) if document.events else events)
        for document, events in zip(documents, parsed, strict=True)
    ]
