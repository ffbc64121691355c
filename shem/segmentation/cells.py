"""Tables whose header is found by what it names, and their numbers, times and flags."""

import math
import re
from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from shem.corpus.inputs.tables import read_small_table
from shem.errors import ShemError
from shem.files.reading import StrPath, at_line

Cell = tuple[int, str]
"""A line's number, and the text."""

SECONDS, MILLISECONDS = "s|sec|secs|seconds?", "ms|msec|millis|milliseconds?"
_CLOCK = re.compile(r"(?:(\d{1,4}):)?(\d{1,4}):([0-5]\d(?:[.,]\d+)?)")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([, '’.])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?")
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_TOTAL = re.compile(r"(?=[A-Z])(?i:(grand )?(totals?|sum)):?")
_NO = re.compile(r"|0([.,]0*)?|false|no?|na|n/a|nan|none|null|-", re.IGNORECASE)
_YES = re.compile(r"1([.,]0*)?|true|y(es)?|x", re.IGNORECASE)


class Table(NamedTuple):
    path: StrPath
    columns: list[str]
    rows: list[tuple[int, list[str]]]

    def find(self, pattern: re.Pattern[str]) -> str | None:
        return next(filter(pattern.fullmatch, self.columns), None)

    def cells(self, column: str) -> list[Cell]:
        if self.columns.count(column) > 1:
            raise ShemError(f"{self.path}: two columns are named {column!r}. Rename one.")
        place = self.columns.index(column)
        return [(line, cells[place] if place < len(cells) else "") for line, cells in self.rows]


def read_table(path: StrPath, is_known: Callable[[str], object]) -> Table | None:
    """The header is the line with the most known names. There is no table if it has none."""

    def likeness(columns: list[str]) -> tuple[int, int]:
        known = sum(bool(is_known(name)) for name in set(columns))
        return known, min(2, sum(map(bool, columns)))

    offered: list[list[str]] = []
    read_small_table(path, offered.append, needs_header=True)
    best = max(offered, key=likeness, default=[])
    if not likeness(best)[0]:
        return None
    # A lone column is split by no mark, so its cells may hold commas.
    _, rows = read_small_table(path, lambda columns: columns if columns == best else None)
    for line, cells in rows:
        if any(cells[len(best) :]):
            with at_line(path, line):
                raise ShemError(
                    f"expected {len(best)} cells, but got {len(cells)}. Quote any that holds the separator."
                )
    return Table(path, best, rows[:-1] if _ends_in_totals([cells for _, cells in rows]) else rows)


def _ends_in_totals(rows: list[list[str]]) -> bool:
    """A spreadsheet's last row may sum the others up. A story's last word may be "total" too."""
    if len(rows) < 3 or not any(map(_TOTAL.fullmatch, rows[-1])):
        return False
    columns = (
        [number(cell) for cell in column if is_number(cell)]
        for column in zip_longest(*rows, fillvalue="")
        if is_number(column[-1])
    )
    return any(
        np.count_nonzero(above) > 1 and math.isclose(sum(above), last, rel_tol=1e-3)
        for *above, last in columns
    )


def is_number(text: str) -> bool:
    return any(form.fullmatch(text) for form in (_NUMBER, _CLOCK, _GROUPED))


def number(text: str) -> float:
    """A number with a decimal point or comma, or a time such as 1:02.5 in seconds."""
    text = text.replace("\N{MINUS SIGN}", "-")
    if clock := _CLOCK.fullmatch(text):
        return int(clock[1] or 0) * 3600 + int(clock[2]) * 60 + float(clock[3].replace(",", "."))
    if not _NUMBER.fullmatch(text) and (grouped := _GROUPED.fullmatch(text)):
        text = text.replace(grouped[1], "")
    if not _NUMBER.fullmatch(text) or not math.isfinite(value := float(text.replace(",", "."))):
        raise ShemError(f"expected a number, but got {text[:40]!r}.")
    return value


def numbers(path: StrPath, cells: Sequence[Cell]) -> np.ndarray:
    """A column. "1,234" is read only if another cell shows that the comma is a decimal one."""
    decimal = any(
        "," in text and not _EITHER.fullmatch(text) and _NUMBER.fullmatch(text) for _, text in cells
    )
    values = []
    for line, text in cells:
        with at_line(path, line):
            if not decimal and _EITHER.fullmatch(text):
                raise ShemError(
                    f"{text} may be {text.replace(',', '')} or {text.replace(',', '.')}. Write it so."
                )
            values.append(number(text))
    return np.array(values)


def flags(path: StrPath, cells: Sequence[Cell], *, any_text: bool = False) -> np.ndarray:
    """Yes or no, where an empty cell is no. With `any_text`, whatever is not a no is a yes."""
    for line, text in cells:
        if not (any_text or _NO.fullmatch(text) or _YES.fullmatch(text)):
            with at_line(path, line):
                raise ShemError(f"expected 0 or 1, but got {text[:40]!r}.")
    return np.array([not _NO.fullmatch(text) for _, text in cells], bool)
