"""A user's own frames, as a table of verbs."""

from shem.corpus.inputs.tables import read_small_table
from shem.errors import ShemError
from shem.extraction import lexicon_key
from shem.files.reading import StrPath, at_line


def _places(columns: list[str]) -> list[int] | None:
    return [columns.index("verb"), columns.index("frame")] if {"verb", "frame"} <= set(columns) else None


def read_lexicon(path: StrPath) -> dict[str, str]:
    """From rows of a verb and its frame, or from the columns that a header so names."""
    lexicon: dict[str, str] = {}
    places, rows = read_small_table(path, _places)
    for number, cells in rows:
        cells = list(filter(None, [cells[n] for n in places if n < len(cells)] if places else cells))
        if len(cells) > 1 or lexicon or places:  # A title may stand above the table.
            with at_line(path, number):
                if len(cells) != 2:
                    raise ShemError("expected a verb and its frame.")
                written, frame = cells
                if lexicon.setdefault(verb := lexicon_key(written), frame) != frame:
                    raise ShemError(f"{verb!r} already has the frame {lexicon[verb]!r}. A verb may have one.")
    if not lexicon:
        raise ShemError(f"{path} has no row of a verb and its frame, split by a comma or a tab.")
    return lexicon
