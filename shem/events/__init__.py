"""Events and their canonical form. Nothing here imports a heavy library."""

from shem.events.canonical import identity, normalise, word_key
from shem.events.event import BLANK, SLOTS, Chain, Event
from shem.events.phrasing import phrase, read_out

__all__ = [
    "BLANK",
    "SLOTS",
    "Chain",
    "Event",
    "identity",
    "normalise",
    "phrase",
    "read_out",
    "word_key",
]
