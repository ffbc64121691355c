"""Lines and fields of small benchmark files, as published or as a spreadsheet saves them."""

import re
from pathlib import Path

from shem.corpus.inputs.tables import cells_of
from shem.errors import ShemError
from shem.events import Event, normalise
from shem.files.reading import numbered_lines

_SEPARATORS = "|\t;,"


def filled_lines(path: Path) -> list[tuple[int, str]]:
    lines = [(number, line) for number, line in numbered_lines(path) if line.strip(' \xa0"' + _SEPARATORS)]
    if not lines:
        raise ShemError(f"{path} is empty.")
    return lines


def split_fields(line: str) -> list[str]:
    separator = next((mark for mark in _SEPARATORS if line.count(mark) > 1), "|")
    # The published files have stray quotation marks in their words.
    quoted = separator != "|" or re.fullmatch(r'".*"', line)
    fields = next(cells_of([line], separator)) if quoted else line.split(separator)
    return [field.strip() for field in fields]


def triple_event(subject: str, verb: str, target: str) -> Event:
    return normalise(Event(verb, subject, target))
