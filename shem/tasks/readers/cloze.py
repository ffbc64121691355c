"""Readers for the public cloze files, as their authors published them."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from shem.corpus.inputs.tuples import tuple_records
from shem.errors import ShemError
from shem.events import Event, normalise
from shem.files.reading import at_line
from shem.tasks.readers.rows import filled_lines, split_fields, triple_event


class ClozeItem(NamedTuple):
    """The right continuation is the first of `candidates`."""

    id: str
    context: list[Event]
    candidates: list[list[Event]]


def _tuple_chain(text: str) -> list[Event]:
    return [normalise(Event(**record)) for record in tuple_records(text)]


def _inverse_items(path: Path, lines: list[tuple[int, str]]) -> Iterator[ClozeItem]:
    for number, line in lines:
        with at_line(path, number):
            true, *wrong = map(_tuple_chain, re.split("(?i)<DIST>", line))
            if len(true) < 2 or not wrong:
                raise ShemError("expected a chain of two events or more, then wrong ones after <DIST>.")
        yield ClozeItem(f"line {number}", true[:1], [true[1:], *wrong])


def _multiple_choice_items(path: Path, lines: list[tuple[int, str]]) -> Iterator[ClozeItem]:
    separators = ("HOLDOUT_SEP", "NEG_SEP", "DOC_SEP")
    if lines[-1][1].strip().upper() != "DOC_SEP":
        lines = [*lines, (lines[-1][0], "DOC_SEP")]
    parts: list[list[Event]] = [[]]
    for number, line in lines:
        expected, marker = separators[len(parts) - 1], line.strip().upper()
        with at_line(path, number):
            if marker not in separators:
                if len(fields := split_fields(line)) != 3:
                    raise ShemError(f"expected 'subject|verb|object' or {expected}, but got {line[:80]!r}.")
                parts[-1].append(triple_event(*fields))
            elif marker != expected or not parts[-1]:
                raise ShemError(
                    f"expected {expected if parts[-1] else 'an event'} before the item goes on or ends."
                )
            elif expected == "DOC_SEP":
                context, answer, wrong = parts
                yield ClozeItem(f"line {number}", context, [answer, *([event] for event in wrong)])
                parts = [[]]
            else:
                parts.append([])


def read_cloze(path: Path) -> tuple[str, list[ClozeItem]]:
    """The kind of cloze that the file holds, and its items."""
    lines = filled_lines(path)
    if any("<DIST>" in line.upper() for _, line in lines):
        return "inverse", list(_inverse_items(path, lines))
    return "multiple-choice", list(_multiple_choice_items(path, lines))
