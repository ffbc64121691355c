"""CSV and TSV, as programs and spreadsheets save them."""

import csv
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple, TextIO, TypeVar

from shem.corpus.inputs.columns import column_key, event_columns, needed_columns, text_candidates
from shem.corpus.inputs.document import Reading, Row, Source
from shem.errors import ShemError
from shem.files.reading import MAX_CHARACTERS, StrPath, at_line, lines_of, numbered_lines, require_storable

Layout = TypeVar("Layout")
TABLE_SUFFIXES = {".csv", ".tsv", ".tab"}
_DELIMITERS = ",\t;|"
_TITLE_LINES = 30
_SENTENCE = re.compile(r"( [a-z]+){2}.*[.!?]\s*$")
_COLUMN_NAME = re.compile(r"([\w#:().-]+( [\w#:().-]+){0,2})?")


class Header(NamedTuple):
    line: int
    delimiter: str
    names: list[str]

    @property
    def columns(self) -> list[str]:
        return list(map(column_key, self.names))


def cells_of(lines: Iterable[str], delimiter: str, *, strict: bool = False) -> Iterator[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CHARACTERS))
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _possible_headers(head: str, delimiters: str) -> list[Header]:
    return [
        Header(number, delimiter, next(cells_of([line], delimiter)))
        for number, line in enumerate(head.split("\n")[:_TITLE_LINES], start=1)
        for delimiter in delimiters
        if line.strip()
    ]


def _is_known(header: Header, reading: Reading) -> bool:
    columns = header.columns
    return bool("events" in columns or event_columns(columns, reading) or text_candidates(columns, reading))


def _is_tidy(header: Header) -> bool:
    return all(_COLUMN_NAME.fullmatch(name.strip()) for name in header.names)


def find_header(head: str, suffix: str, reading: Reading) -> Header | None:
    """The line that is most like a header. Titles may stand above it."""

    def likeness(header: Header) -> tuple[bool, ...]:
        known, several = _is_known(header, reading), sum(map(bool, header.names)) > 1
        tidy = _is_tidy(header) and not any(name.strip().isdigit() for name in header.names[:1])
        exact = not {column_key(reading.text_column or "text"), "verb"}.isdisjoint(header.columns)
        return known and (exact or tidy), exact, several, tidy

    delimiters = "\t" + _DELIMITERS if suffix != ".csv" else _DELIMITERS
    return max(_possible_headers(head, delimiters), key=likeness, default=None)


def is_table(head: str, reading: Reading) -> bool:
    """Whether a file whose name does not say so is a table. Prose can list "mind, body, soul" too."""
    header = find_header(head, "", reading)
    if not header or not _is_known(header, reading) or not _is_tidy(header):
        return False
    if reading.text_column:
        return column_key(reading.text_column) in header.columns
    lines = head.split("\n")
    if lines[header.line - 1].startswith("|") or any(map(_SENTENCE.search, lines[: header.line - 1])):
        return False  # Prose with a table in it.
    spaced = header.delimiter + " " in lines[header.line - 1]
    delimited = header.delimiter in next(filter(str.strip, lines[header.line :]), "")
    return len(header.names) > 1 and (
        not spaced or (header.line == 1 and delimited and "id" in header.columns)
    )


def _unquoted(lines: list[tuple[int, str]], header: Header) -> list[tuple[int, list[str]]]:
    """The lines as rows, if they are whole ones in TSV with no quoting, where a quotation mark is text."""
    rows = [(number, line.split("\t")) for number, line in lines]
    fit = all(len(cells) == len(header.names) and cells[0].strip() for _, cells in rows) and (
        len(header.names) > 1 or len(rows) == 1
    )
    return rows if fit and header.delimiter == "\t" else []


def _records(lines: Iterator[tuple[int, str]], header: Header) -> Iterator[tuple[int, list[str] | str]]:
    """Each record's first line, and its cells or what is wrong with it."""
    taken: list[tuple[int, str]] = []
    returned: deque[tuple[int, str]] = deque()

    def feed() -> Iterator[str]:
        while entry := returned.popleft() if returned else next(lines, None):
            taken.append(entry)
            yield entry[1] + "\n"

    while True:
        try:
            for cells in cells_of(feed(), header.delimiter, strict=True):
                yield from (len(taken) > 1 and _unquoted(taken, header)) or [(taken[0][0], cells)]
                taken.clear()
            return
        except csv.Error as error:
            # A stray quotation mark swallows the lines after it, so they are read again.
            number, line = taken[0]
            returned.extendleft(reversed(taken[1:]))
            taken.clear()
            if rows := _unquoted([(number, line)], header):
                yield from rows
            else:
                yield number, f'a quoted cell is broken ({error}). Within one, write " as "".'


def read_small_table(
    path: StrPath, layout_of: Callable[[list[str]], Layout | None], *, needs_header: bool = False
) -> tuple[Layout | None, list[tuple[int, list[str]]]]:
    """What `layout_of` makes of the first line that it takes for a header, and the numbered rows below.

    Rows that need no header are split by whichever mark most often gives several cells.
    """
    lines = list(numbered_lines(path))
    headers = _possible_headers("\n".join(line for _, line in lines[:_TITLE_LINES]), _DELIMITERS[::-1])
    layout = None
    for header in headers:
        with at_line(path, header.line):
            layout = layout_of(header.columns)
        if layout is not None:
            break
    else:
        if needs_header:
            return None, []
        splits = Counter(header.delimiter for header in headers if len(header.names) > 1)
        header = Header(0, max(splits, key=splits.__getitem__, default=","), [])
    rows = []
    for number, cells in _records(iter(lines[header.line :]), header):
        with at_line(path, number):
            if isinstance(cells, str):
                raise ShemError(cells)
        if cells != header.names and any(map(str.strip, cells)):
            rows.append((number, [" ".join(cell.split()) for cell in cells]))
    return layout, rows


def table_rows(text: TextIO, header: Header, source: Source) -> Iterator[Row]:
    columns = header.columns
    while columns and not columns[-1]:
        columns.pop()
    with at_line(source.path, header.line):
        require_storable("".join(header.names))
        needed_columns(columns, source.reading)
    for number, cells in _records(islice(lines_of(text), header.line, None), header):
        place = f"line {number}"
        if isinstance(cells, str):
            yield Row(number, place, {}, cells)
        elif cells == header.names or not any(map(str.strip, cells)):
            continue
        elif any(map(str.strip, cells[len(columns) :])) or len(cells) == 1 < len(columns):
            problem = (
                f"expected {len(columns)} cells split by {header.delimiter!r}, but got {len(cells)}. "
                "Quote any cell that holds that mark or a line break."
            )
            yield Row(number, place, {}, problem)
        else:
            cells += [""] * (len(columns) - len(cells))
            yield Row(number, place, dict(zip(columns, cells, strict=False)))
