"""Readers for the public benchmark files, as their authors published them."""

import csv
import math
import re
from collections.abc import Iterator
from itertools import dropwhile
from pathlib import Path
from typing import NamedTuple

from shem.corpus.inputs.tuples import tuple_records
from shem.errors import ShemError
from shem.events import Event, normalise
from shem.files import at_line, numbered_lines

_SEPARATORS = "|\t;,"


class ClozeItem(NamedTuple):
    """The right continuation is the first of `candidates`."""

    id: str
    context: list[Event]
    candidates: list[list[Event]]


class SimilarityItem(NamedTuple):
    """Two events and a rating; or four events and no rating, the first two being the similar pair."""

    id: str
    triples: list[tuple[str, str, str]]
    rating: float | None


def _filled_lines(path: Path) -> list[tuple[int, str]]:
    lines = [(number, line) for number, line in numbered_lines(path) if line.strip(' \xa0"' + _SEPARATORS)]
    if not lines:
        raise ShemError(f"{path} is empty.")
    return lines


def _fields(line: str) -> list[str]:
    """Split at | as published, or as a spreadsheet saves the same table."""
    separator = next((mark for mark in _SEPARATORS if line.count(mark) > 1), "|")
    # The published files have stray quotation marks in their words.
    quoted = separator != "|" or re.fullmatch(r'".*"', line)
    fields = next(csv.reader([line], delimiter=separator)) if quoted else line.split(separator)
    return [field.strip() for field in fields]


def _is_heading(line: str) -> bool:
    """A title, or a header such as subject | verb | object."""
    filled = list(filter(None, _fields(line)))
    return len(filled) < 3 or bool(re.match("(?i)subj", filled[0]) and re.match("(?i)verb|pred", filled[1]))


def triple_event(subject: str, verb: str, target: str) -> Event:
    return normalise(Event(verb, subject, target))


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
                if len(fields := _fields(line)) != 3:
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
    lines = _filled_lines(path)
    if any("<DIST>" in line.upper() for _, line in lines):
        return "inverse", list(_inverse_items(path, lines))
    return "multiple-choice", list(_multiple_choice_items(path, lines))


def _rating(text: str) -> float:
    rating = float(text.replace(",", ".")) if re.fullmatch(r"[-+]?[\d.,]+([eE][-+]?\d+)?", text) else math.nan
    if not math.isfinite(rating):
        raise ShemError(f"the last field should be a rating, but is {text!r}.")
    return rating


def read_similarity(path: Path) -> list[SimilarityItem]:
    items: list[SimilarityItem] = []
    lines = _filled_lines(path)
    for number, line in list(dropwhile(lambda entry: _is_heading(entry[1]), lines)) or lines[:1]:
        with at_line(path, number):
            fields = _fields(line)
            while len(fields) not in (0, 7, 12) and not fields[-1]:
                fields.pop()
            allowed = (7, 12) if not items else (7,) if items[0].rating is not None else (12,)
            if len(fields) not in allowed:
                raise ShemError(
                    f"expected {' or '.join(map(str, allowed))} fields split by |, but got {len(fields)}. "
                    "A line is four subject|verb|object triples, or two and a rating."
                )
            triples = list(zip(fields[::3], fields[1::3], fields[2::3], strict=False))
            for triple in triples:
                triple_event(*triple)
            items.append(
                SimilarityItem(f"line {number}", triples, _rating(fields[6]) if len(fields) == 7 else None)
            )
    return items
