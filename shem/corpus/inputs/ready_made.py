"""Users' own events, from any format, in canonical form."""

from collections.abc import Mapping
from typing import Any

from shem.events import BLANK, SLOTS, Event, normalise
from shem.files.reading import require_storable


def written_event(record: Mapping[str, Any]) -> Event:
    """A frame that is left out is `BLANK`, for the tagger to choose. One given as null stays unknown."""
    event = Event.from_dict(record)
    has_frame = "frame" in record or "frame" in (key.strip().lower() for key in record)
    event = normalise(event, frame=event.frame if has_frame else BLANK)
    require_storable("".join([getattr(event, name) or "" for name in (*SLOTS, "frame")]))
    return event
