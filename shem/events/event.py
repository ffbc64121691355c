"""The event tuple."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from typing import Any

from shem.errors import ShemError, unknown_name

BLANK = "[?]"
"""A slot whose word is unknown, where `None` is a slot that is absent. In text it marks a gap."""

SLOTS = ("verb", "subject", "object", "modifier")
MAX_SLOT_LENGTH = 1000


@dataclass(frozen=True, slots=True)
class Event:
    """Who did what to whom.

    `modifier` is the preposition that introduces the object, if any. An extracted event also
    has the characters it came from (`span`) and its sentence's number; neither affects equality.
    """

    verb: str
    subject: str | None = None
    object: str | None = None
    modifier: str | None = None
    frame: str | None = None
    negated: bool = False
    _: KW_ONLY
    span: tuple[int, int] | None = field(default=None, compare=False, repr=False)
    sentence: int | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.verb, str) or not self.verb.strip():
            raise ShemError(f"An event needs a verb, but got {self.verb!r}.")
        for name in (*SLOTS, "frame"):
            word = getattr(self, name)
            if not isinstance(word, str | None):
                raise ShemError(f"An event's {name} is a string or None, but got {word!r}.")
            if word and len(word) > MAX_SLOT_LENGTH:
                raise ShemError(f"An event's {name} may have {MAX_SLOT_LENGTH} characters, not {len(word)}.")
        if self.negated not in (True, False):
            raise ShemError(f"An event's negated is true or false, but got {self.negated!r}.")

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _FIELDS}

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> "Event":
        """The inverse of `to_dict`. Only the verb is required, and keys may be in any case."""
        if not isinstance(record, Mapping):
            raise ShemError(f'An event is an object such as {{"verb": "go"}}, but got {record!r}.')
        given: dict[str, Any] = {"verb": None}
        given |= {key.strip().lower(): value for key, value in record.items() if value is not None}
        for key in given.keys() - _FIELDS:
            raise ShemError(unknown_name("event field", key, _FIELDS))
        match given.get("span"), given.get("sentence"):
            case [int(start), int(end)], int() | None:
                given["span"] = (start, end)
            case None, int() | None:
                pass
            case _:
                raise ShemError("An event's span is two whole numbers, and its sentence is one.")
        return cls(**given)


_FIELDS = tuple(entry.name for entry in fields(Event))

Chain = Sequence[Event]
"""Events in the order they are told."""
