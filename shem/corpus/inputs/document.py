"""What every reader takes and gives."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from shem.events import Event
from shem.files.reading import describe


@dataclass(frozen=True)
class Document:
    """One input record: a text, ready-made events, or the reason that it could not be read."""

    id: str | int
    text: str | None = None
    events: list[Event] = field(default_factory=list)
    error: str | None = None
    split: str | None = None
    first_position: int = 0  # Of these events in their chain, if it comes in parts.


@dataclass(frozen=True, kw_only=True)
class Reading:
    """What the inputs cannot say for themselves. `frames` is the parallel file of a <TUP> file."""

    text_column: str | None = None
    id_column: str | None = None
    frames: Path | None = None
    output: Path | None = None  # A corpus that is not an input, though it may lie among them.
    in_parts: bool = False  # A table's chain may come as several documents, so that it is never held whole.


class Source(NamedTuple):
    """A file or dataset. Messages give its `path`; ids use its `name`, which is the same on every machine."""

    path: str
    name: str
    reading: Reading

    def id_at(self, number: int) -> str:
        return f"{self.name}:{number}"

    def broken(self, document_id: str | int, place: str, problem: object) -> Document:
        return Document(document_id, error=f"{describe(self.path)}, {place}: {problem}")


class Row(NamedTuple):
    """A record of any format: values by `column_key`, or the problem that kept it from being parsed."""

    number: int
    place: str
    fields: dict[str, Any]
    problem: object = None
