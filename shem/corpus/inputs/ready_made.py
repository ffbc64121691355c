"""Users' own events, from any format, in canonical form."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from shem.events import SLOTS, Event, normalise, with_frequent_frame
from shem.files import require_storable


class Written(NamedTuple):
    """An event, and whether its frame was left out. One given as null is unknown, and stays so."""

    event: Event
    lacks_frame: bool


def written_event(record: Mapping[str, Any]) -> Written:
    event = normalise(Event.from_dict(record))
    require_storable("".join([getattr(event, name) or "" for name in (*SLOTS, "frame")]))
    return Written(event, "frame" not in record and "frame" not in (key.strip().lower() for key in record))


def with_frames(chain: Iterable[Written]) -> list[Event]:
    """The chain with a frame looked up wherever one was left out."""
    return [with_frequent_frame(event) if lacks_frame else event for event, lacks_frame in chain]
