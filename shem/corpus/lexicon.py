"""A user's own frames, as a table of verbs."""

import csv

from shem.errors import ShemError
from shem.extraction import lexicon_key
from shem.files import StrPath, at_line, numbered_lines


def _cells(line: str) -> list[str]:
    readings = (next(csv.reader([line], delimiter=mark, skipinitialspace=True), []) for mark in "\t;,")
    cells = next((cells for cells in readings if len(cells) > 1), [line])
    return [cell.strip() for cell in cells if cell.strip()]


def read_lexicon(path: StrPath) -> dict[str, str]:
    """From rows of a verb and its frame, or in the order that a header gives."""
    lexicon: dict[str, str] = {}
    order = 1
    for number, line in numbered_lines(path):
        cells = _cells(line)
        if sorted(map(str.lower, cells)) == ["frame", "verb"]:
            order = 1 if cells[0].lower() == "verb" else -1
        elif len(cells) > 1 or (cells and lexicon):  # A title may stand above the table.
            with at_line(path, number):
                if len(cells) != 2:
                    raise ShemError("expected a verb and its frame.")
                written, frame = cells[::order]
                if lexicon.setdefault(verb := lexicon_key(written), frame) != frame:
                    raise ShemError(f"{verb!r} already has the frame {lexicon[verb]!r}. A verb may have one.")
    if not lexicon:
        raise ShemError(f"{path} has no row of a verb and its frame, split by a comma or a tab.")
    return lexicon
