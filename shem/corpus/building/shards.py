"""Cuts documents into shards of a few seconds' work, the same way on every run."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from shem.corpus.building.settings import Settings
from shem.corpus.documents import Document
from shem.events import Event
from shem.extraction import Section, sections

_CHARACTERS_PER_SHARD = 200_000
_CHARACTERS_PER_EVENT = 80


class Piece(NamedTuple):
    """A document, or one section of a long one. `last` is false if more of it follows."""

    id: str | int
    section: Section | None = None
    last: bool = True
    events: Sequence[Event] = ()
    error: str | None = None
    split: str | None = None

    @property
    def text(self) -> str:
        return self.section.text if self.section else ""


Shard = list[Piece]


def pieces(documents: Iterable[Document]) -> Iterator[Piece]:
    for document in documents:
        if document.text is None or document.events or document.error:
            yield Piece(document.id, events=document.events, error=document.error, split=document.split)
            continue
        parts = sections(document.text) or [Section(0, "")]
        for number, section in enumerate(parts, start=1):
            yield Piece(document.id, section, last=number == len(parts), split=document.split)


def shards(source: Iterable[Piece | None]) -> Iterator[Shard]:
    """A `None` among the pieces ends the shard early, even if it is empty."""
    shard: Shard = []
    size = 0
    for piece in source:
        if piece:
            shard.append(piece)
            size += len(piece.text) + _CHARACTERS_PER_EVENT * (1 + len(piece.events))
        if not piece or size >= _CHARACTERS_PER_SHARD:
            yield shard
            shard, size = [], 0
    if shard:
        yield shard


def shard_digest(shard: Shard, settings: Settings) -> str:
    """Shards with the same digest give the same events."""
    return hashlib.sha256(json.dumps([settings.digest, shard], default=Event.to_dict).encode()).hexdigest()
