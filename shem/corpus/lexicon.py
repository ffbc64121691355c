"""A user's own frames, as a table of verbs."""

import re

from shem.errors import ShemError
from shem.events import Event, normalise
from shem.files import StrPath, at_line, numbered_lines


def read_lexicon(path: StrPath) -> dict[str, str]:
    """Each verb's frame, from rows of two cells."""
    lexicon: dict[str, str] = {}
    for number, line in numbered_lines(path):
        cells = [cell.strip(' "') for cell in re.split("[,;\t]", line) if cell.strip(' "')]
        # A title may stand above the table.
        if len(cells) > 1 or (cells and lexicon):
            with at_line(path, number):
                if len(cells) != 2:
                    raise ShemError("expected a verb and its frame.")
                verb, frame = normalise(Event(cells[0])).verb, cells[1]
                if lexicon.setdefault(verb, frame) != frame:
                    raise ShemError(f"{verb!r} already has the frame {lexicon[verb]!r}. A verb may have one.")
    if not lexicon:
        raise ShemError(f"{path} has no row of a verb and its frame, split by a comma or a tab.")
    return lexicon
