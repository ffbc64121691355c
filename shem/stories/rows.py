"""One JSON-ready row for each document, in order, whatever goes wrong with any of them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from shem.batching import batches
from shem.corpus.inputs.document import Document
from shem.events import Event, phrase
from shem.extraction.parser import load_parser
from shem.stories.filler import FilledGap, Filler
from shem.stories.story import read_stories

Row = dict[str, Any]

_DOCUMENTS_AT_ONCE = 64
_CHARACTERS_AT_ONCE = 200_000
_CHARACTERS_PER_EVENT = 80


def story_rows(documents: Iterable[Document], filler: Filler | None) -> Iterator[Row]:
    """Without a filler, rows have events but no gaps."""
    for batch in batches(documents, _size, _CHARACTERS_AT_ONCE):
        if any(document.text for document in batch):
            load_parser()  # If it is not installed, no row is to blame.
        yield from _isolating_failures(batch, filler)


def _size(document: Document) -> int:
    characters = len(document.text or "") + _CHARACTERS_PER_EVENT * len(document.events)
    return max(characters, _CHARACTERS_AT_ONCE // _DOCUMENTS_AT_ONCE)


def _isolating_failures(batch: Sequence[Document], filler: Filler | None) -> list[Row]:
    try:
        stories = read_stories(batch)
        gaps = filler.fill(stories) if filler else [[] for _ in stories]
        return [
            _row(document, story.events, own, document.error)
            for document, story, own in zip(batch, stories, gaps, strict=True)
        ]
    except Exception as error:
        if len(batch) == 1:
            return [_row(batch[0], [], [], f"Story {batch[0].id!r} failed: {str(error) or repr(error)}")]
    return [row for document in batch for row in _isolating_failures([document], filler)]


def _row(document: Document, events: list[Event], gaps: list[FilledGap], error: str | None) -> Row:
    return {
        "id": document.id,
        "events": [_event(event) for event in events],
        "gaps": [
            {
                **gap._asdict(),
                "candidates": [
                    {"event": _event(event), "phrase": phrase(event), "probability": probability}
                    for event, probability in candidates
                ],
            }
            for gap, candidates in gaps
        ],
        **({"error": error} if error else {}),
    }


def _event(event: Event) -> dict[str, Any]:
    """With a list for a span, so that a row is the same after a trip through JSON or Arrow."""
    return event.to_dict() | {"span": event.span and list(event.span)}
