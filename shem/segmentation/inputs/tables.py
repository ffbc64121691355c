"""A table as one story: a row to a unit, with any times, ratings and boundaries; or a table of numbers."""

import logging
import re

import numpy as np

from shem.corpus.inputs.columns import column_key, named_column, text_candidates
from shem.corpus.inputs.document import Reading
from shem.corpus.inputs.tables import read_small_table
from shem.errors import ShemError
from shem.files.reading import StrPath
from shem.segmentation.cells import MILLISECONDS, SECONDS, Table, flags, is_number, numbers, read_table
from shem.segmentation.stream import DIMENSIONS, Stream

BOUNDARY = re.compile(r"(is_|event_|human_)?boundary|new_(event|scene)|(event|scene)_start")
_TEXT = re.compile(
    r"(clause|utterance|transcript|caption|word|token)s?|(\w{1,9}_)?(description|details)(_\w{1,9})?"
)
_UNIT = rf"(_(in_)?({SECONDS}|{MILLISECONDS}))?"
_START = re.compile(rf"(word_)?((start|begin|onset)s?(_?time)?|time(stamp)?s?(_start)?|[tx]min){_UNIT}")
_END = re.compile(rf"(word_)?((end|stop|offset)s?(_?time)?|time_end|[tx]max){_UNIT}")
_OTHER_TIME = re.compile(r"(.*_)?(onset|(start|begin)_time)(_.*)?")
_RATINGS = [
    re.compile(rf"(new_)?({names})(_(change|shift))?")
    for names in (
        "(new)?agent|character",
        "protagonist",
        "location|space",
        "time|temporal",
        "goal",
        r"caus\w{1,15}",
    )
]
_IDS = re.compile(r"(\w+_)?(id|number|index)|speaker|row")
_log = logging.getLogger(__name__)


def _text_columns(columns: list[str]) -> list[str]:
    # A story's name or a sentence's number may stand beside the words.
    exact = [name for name in columns if name == "text"] or list(filter(_TEXT.fullmatch, columns))
    return exact or [name for name in text_candidates(columns, Reading()) if name.count("_") < 2]


def story_table(path: StrPath, *named: str | None) -> Table | None:
    """`named` are columns that the user has said are there."""
    keys = {column_key(name) for name in named if name}
    patterns = BOUNDARY, _START, _END, _IDS, *_RATINGS
    return read_table(
        path, lambda name: name in keys or _text_columns([name]) or any(p.fullmatch(name) for p in patterns)
    )


def _rating_columns(table: Table) -> list[str | None]:
    """A lone column named time or location is something else."""
    found = [table.find(pattern) for pattern in _RATINGS]
    return found if sum(map(bool, found)) > 3 else []


def _ratings(table: Table, columns: list[str | None]) -> np.ndarray:
    if missing := [name for name, column in zip(DIMENSIONS, columns, strict=True) if not column]:
        _log.warning("%s has no ratings of %s, so they count as 0.", table.path, " or ".join(missing))
    blank = np.zeros(len(table.rows), bool)
    return np.stack([flags(table.path, table.cells(name)) if name else blank for name in columns], axis=1)


def _times(table: Table) -> np.ndarray | None:
    others = table._replace(columns=[name for name in table.columns if name not in _rating_columns(table)])
    start, end = others.find(_START), others.find(_END)
    if not start and (unread := others.find(_OTHER_TIME)):
        _log.warning("%s: %r is not read as times. For that, give seconds under onset.", table.path, unread)
    if not start or not table.rows:
        return None
    columns = [
        numbers(table.path, table.cells(name)) / (1000 if re.search(f"_({MILLISECONDS})$", name) else 1)
        for name in filter(None, (start, end))
    ]
    return np.stack(columns, axis=1)


def _texts(table: Table, text_column: str | None) -> list[str] | None:
    try:
        found = [named_column(text_column, "--text-column", table.columns)] if text_column else None
    except ShemError as error:
        raise ShemError(f"{table.path}: {error}") from error
    wordy = found or [
        name
        for name in _text_columns(table.columns)
        if not table.rows or not all(is_number(text) for _, text in table.cells(name))
    ]
    if len(wordy) > 1:
        raise ShemError(f"{table.path}: the text could be in any of {wordy}. Choose with --text-column.")
    return [text for _, text in table.cells(wordy[0])] if wordy else None


def _vectors(path: StrPath, table: Table | None) -> Stream:
    """Every column but those of ids, times and boundaries."""
    if table is None:
        rows = read_small_table(path, lambda _: None)[1]
        first = next((n for n, (_, cells) in enumerate(rows) if any(map(is_number, cells))), len(rows))
        names = rows[first - 1][1] if first else []
        width = max((n + 1 for _, cells in rows[first:] for n, cell in enumerate(cells) if cell), default=0)
        # pandas leaves its index without a name, and numbers the columns that have none.
        if first < len(rows) and rows[first][1] == ["", *map(str, range(width - 1))]:
            names, first = rows[first][1], first + 1
        indexed = len(names) == width and not names[0]
        table = Table(path, ["" if indexed and not n else str(n) for n in range(width)], rows[first:])
    kept = [
        name
        for name in table.columns
        if name and not any(p.fullmatch(name) for p in (BOUNDARY, _START, _END, _IDS))
    ]
    wordy = [name for name in kept if not any(is_number(text) for _, text in table.cells(name))]
    if wordy or not kept:
        which = (
            f"its column {table.columns.index(wordy[0]) + 1} has no numbers" if wordy else "it has no numbers"
        )
        raise ShemError(
            f"{path} has no column named text or clause, and is no array, since {which}. "
            "Name the text's column with --text-column, or keep only the numbers."
        )
    return Stream.of_vectors(np.stack([numbers(path, table.cells(name)) for name in kept], axis=1))


def read_rows(path: StrPath, text_column: str | None) -> Stream:
    table = story_table(path, text_column)
    if table is None:
        return _vectors(path, None)
    texts, rated = _texts(table, text_column), _rating_columns(table)
    if texts is None and not rated:
        stream = _vectors(path, table)
    else:
        stream = Stream.of_rows([""] * len(table.rows) if texts is None else texts)
    if rated and table.rows:
        stream = stream.with_ratings(_ratings(table, rated))
    return stream if (times := _times(table)) is None else stream.with_times(times)
