"""Events and their canonical form. Nothing here imports a heavy library."""

from shem.events.canonical import identity, normalise, word_key
from shem.events.event import BLANK, SLOTS, Chain, Event
from shem.events.phrasing import phrase

__all__ = [
    "BLANK",
    "SLOTS",
    "Chain",
    "Event",
    "identity",
    "normalise",
    "phrase",
    "word_key",
]
