"""Documents to vectors, a block at a time."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from shem.batching import batches
from shem.corpus.inputs.document import Document
from shem.events import BLANK, Event, read_out
from shem.extraction import extract_many
from shem.model import Model

_EVENTS_AT_ONCE = 4096
_CHARACTERS_PER_EVENT = 50
_EVENTS_SHOWN = 8
_OPENING = 2000
_SENTENCE_END = re.compile(r"[.!?]\W*$")


class Entry(NamedTuple):
    """What gets one vector: an event with its position, or a chain. Without events, it gets none."""

    id: str
    position: int | None
    events: list[Event]
    error: str | None = None

    @property
    def phrase(self) -> str | None:
        shown = [*map(read_out, self.events[:_EVENTS_SHOWN]), *["..."] * (len(self.events) > _EVENTS_SHOWN)]
        return " > ".join(shown) or None


class Block(NamedTuple):
    """`vectors` has a row for each entry, zero where that has no events."""

    entries: list[Entry]
    vectors: np.ndarray

    def to_arrow(self) -> pa.RecordBatch:
        absent = pa.array([not entry.events for entry in self.entries], pa.bool_())
        columns = {
            "id": pa.array([entry.id for entry in self.entries], pa.string()),
            "position": pa.array([entry.position for entry in self.entries], pa.int64()),
            "phrase": pa.array([entry.phrase for entry in self.entries], pa.string()),
            "embedding": pa.ListArray.from_arrays(
                np.arange(len(absent) + 1) * self.vectors.shape[1], self.vectors.ravel()
            ).take(pa.array(np.arange(len(absent)), mask=absent.to_numpy(zero_copy_only=False))),
            "error": pa.array([entry.error for entry in self.entries], pa.string()),
        }
        return pa.record_batch(columns)


def _lists_events(text: str) -> bool:
    """Short lines that end no sentence, which the parser would run together."""
    lines = [line for line in text[:_OPENING].splitlines() if line.strip()]
    return len(lines) > 1 and all(len(line.split()) < 10 and not _SENTENCE_END.search(line) for line in lines)


def _with_events(document: Document, found: list[Event]) -> Document:
    """An event with no verb marks a gap."""
    if _lists_events(document.text or ""):
        advice = "Save it as a table with the header subject,verb,object, or end each line with a full stop."
        return Document(document.id, error=f"{document.id} looks like a list of events. {advice}")
    return replace(document, events=[event for event in found or document.events if event.verb != BLANK])


def parsed(documents: Iterable[Document]) -> Iterator[list[Document]]:
    """Batches in which each text has its events."""

    def size(document: Document) -> int:
        return 1 + len(document.events) + len(document.text or "") // _CHARACTERS_PER_EVENT

    for batch in batches(documents, size, _EVENTS_AT_ONCE):
        texts = [document.text or "" for document in batch]
        yield list(map(_with_events, batch, extract_many(texts) if any(texts) else [[]] * len(batch)))


def _entries(documents: Iterable[Document], chains: bool) -> Iterator[Entry]:
    for batch in parsed(documents):
        for document in batch:
            if chains or not document.events:
                yield Entry(str(document.id), None, document.events, document.error)
            else:
                numbered = enumerate(document.events, document.first_position)
                yield from (Entry(str(document.id), position, [event]) for position, event in numbered)


def embed_entries(model: Model, entries: list[Entry]) -> Block:
    found = model.embed_chain_many(entry.events for entry in entries if entry.events)
    vectors = np.zeros((len(entries), found.shape[1]), np.float32)
    vectors[np.array([bool(entry.events) for entry in entries], bool)] = found
    return Block(entries, vectors)


def blocks(documents: Iterable[Document], model: Model, chains: bool) -> Iterator[Block]:
    for entries in batches(
        _entries(documents, chains), lambda entry: len(entry.events) or 1, _EVENTS_AT_ONCE
    ):
        yield embed_entries(model, entries)


def probe(model: Model) -> np.ndarray:
    """A vector that is stored with others, to tell later whether the same model made them."""
    return model.embed([Event("treat", "doctors", "patient")])[0]
