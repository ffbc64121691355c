"""Stories that come as Python values, not from files."""

from collections.abc import Mapping, Sequence
from typing import Any

from shem.corpus.inputs.document import Document
from shem.corpus.inputs.ready_made import written_event
from shem.errors import ShemError
from shem.events import Event
from shem.files.reading import require_storable

GivenStory = str | Sequence[Event | Mapping[str, Any]] | None


def as_document(story: GivenStory, name: str | int = "text") -> Document:
    """None is an empty text, as it is in a file. What is no story gives a document with an `error`."""
    try:
        if story is None or isinstance(story, str):
            return Document(name, require_storable(story or ""))
        if not isinstance(story, list | tuple):
            raise ShemError(f"Expected text or a list of events, but got {type(story).__name__}.")
        records = (event.to_dict() if isinstance(event, Event) else event for event in story)
        return Document(name, events=list(map(written_event, records)))
    except ShemError as error:
        return Document(name, error=str(error))
