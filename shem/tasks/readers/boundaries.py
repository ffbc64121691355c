"""Reads where people put a story's boundaries: a list, many people's presses, a column, or paragraphs."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from shem.corpus.inputs.columns import column_key, named_column
from shem.corpus.inputs.tables import read_small_table
from shem.errors import ShemError, unknown_name
from shem.files.reading import StrPath, at_line, numbered_lines
from shem.segmentation import Signal, Stream
from shem.segmentation.cells import MILLISECONDS, SECONDS, Cell, Table, flags, is_number, numbers, read_table
from shem.segmentation.choosing import choose
from shem.segmentation.inputs.tables import BOUNDARY, story_table
from shem.segmentation.timing import runs_forward

_UNITS = {
    "ms": MILLISECONDS,
    "s": SECONDS,
    "row": "rows?|sentences?|clauses?",
    "index": "index|indices|frames?",
    "word": "words?",
    "character": "chars?|characters?",
}
_PERSON = re.compile(
    r"(participant|subject|subj?|person|listener|viewer|rater|worker|annotator|user|ppt?|vp)"
    r"(_?(id|number|no|nr|name|code))?|pid"
)
_PLACE = re.compile(
    rf"(\w{{1,12}}_)?(time(stamp)?s?|onsets?|press(es)?|boundary|boundaries|position|{'|'.join(_UNITS.values())})(_\w{{1,12}})?"
)
_MISSING, _FLAG = re.compile("(?i)na|n/a|nan"), re.compile(r"([01]([.,]0*)?)?")
# People press after the last word too.
_SECONDS_BEYOND = 30


@dataclass(frozen=True, eq=False)
class Human:
    """`boundaries` are the units that start an event, counting from 0.

    From presses come `agreement`, the share of people who marked each unit, and `presses` in seconds.
    """

    boundaries: list[int]
    agreement: np.ndarray | None = None
    presses: np.ndarray | None = None
    source: str = "a list"


def _units_in(name: str) -> list[str]:
    # An apostrophe's s is no unit.
    key = column_key(re.sub("['’]s", "", name))
    return [unit for unit, forms in _UNITS.items() if re.search(f"(^|_)({forms})(_|$)", key)]


def _unit(given: str | None, header: str, cells: Sequence[Cell], path: StrPath) -> str:
    if given and not _units_in(given):
        raise ShemError(unknown_name("unit", given, _UNITS))
    clock = "s" * all(":" in text for _, text in cells)
    for found in map(_units_in, (given or "", clock, header, Path(path).stem)):
        if len(found) == 1:
            return found[0]
    raise ShemError(
        f"{path} does not say what its numbers count. Pass --unit with one of: {', '.join(_UNITS)}."
    )


def _require_within(
    path: StrPath, cells: Sequence[Cell], values: np.ndarray, low: float, high: float, unit: str
) -> None:
    whole = values == values.round() if unit != "seconds" else True
    for at in np.flatnonzero(~((values >= low) & (values <= high) & whole))[:1]:
        with at_line(path, cells[at][0]):
            raise ShemError(
                f"{cells[at][1]} is no place in the story, whose {unit} run from {low:g} to {high:,.0f}. "
                "Check --unit."
            )


def _nearest_gaps(extents: np.ndarray, places: np.ndarray) -> np.ndarray:
    """A place in the first half of a unit marks its start, and one in the second half marks the next's."""
    return np.searchsorted(np.maximum.accumulate(extents.mean(1)), places)


def _placed(
    stream: Stream, path: StrPath, cells: Sequence[Cell], unit: str, lag: float
) -> tuple[np.ndarray, np.ndarray | None]:
    """The unit that each mark starts, and for times also its seconds."""
    values = numbers(path, cells)
    if unit in ("s", "ms"):
        if stream.times is None or not runs_forward(stream.times):
            problem = (
                "has none. Pass --times"
                if stream.times is None
                else "has a clock that starts again. Use rows"
            )
            raise ShemError(f"{path} holds times, but the story {problem}.")
        seconds = values / (1000 if unit == "ms" else 1)
        _require_within(path, cells, seconds, 0, stream.times.max() + _SECONDS_BEYOND, "seconds")
        return _nearest_gaps(stream.times, seconds - lag), seconds - lag
    if lag:
        raise ShemError(f"--lag is for times, but {path} counts in another unit.")
    if unit in ("row", "index"):
        first = int(unit == "row")
        _require_within(path, cells, values, first, len(stream) - 1 + first, "rows" if first else "indices")
        return values.astype(int) - first, None
    if stream.text is None:
        raise ShemError(f"{path} counts {unit}s, but the story has no text.")
    if unit == "word":
        starts = np.array([word.start() for word in re.finditer(r"\S+", stream.text)])
        _require_within(path, cells, values, 1, len(starts), "words")
        values = starts[values.astype(int) - 1]
    _require_within(path, cells, values, 0, len(stream.text), "characters")
    return _nearest_gaps(np.array(stream.spans), values), None


def _listed(path: StrPath) -> tuple[list[Cell], str]:
    """Numbers on one line or one to a line, and their header."""
    # In a JSON list, a comma is never a decimal one.
    spaced = (
        (number, line.replace(",", ", ") if line[:1] == "[" else line)
        for number, line in numbered_lines(path)
    )
    lines = [(number, text) for number, line in spaced if (text := line.strip(' \t\xa0,;|"[]'))]
    first = next(
        (at for at, (_, text) in enumerate(lines) if re.fullmatch(r'[-+\d\s.,;:|"\'’eE]*\d', text)), None
    )
    if first is None:
        raise ShemError(
            f"{path} has no boundaries. Give a number on each line, or columns such as participant,seconds."
        )
    first = next((at + 1 for at in reversed(range(first)) if _units_in(lines[at][1])), first)
    header, cells = lines[first - 1][1] if first else "", lines[first:]
    if len(cells) == 1 and not is_number(cells[0][1]):
        line, text = cells[0]
        cells = [
            (line, part)
            for part in re.split(r',?[\s;|"]+,?' if re.search(r"[\s;|]", text) else ",", text)
            if part
        ]
    elif cells and not header and all(re.fullmatch(r"\d+,\d+", text) for _, text in cells):
        raise ShemError(f"{path} may have decimal commas or two columns. Add a header, such as seconds.")
    return [cell for cell in cells if cell[1] != header], header


def _marked(starts: np.ndarray, source: str) -> Human:
    return Human((np.flatnonzero(starts[1:]) + 1).tolist(), source=source)


def _consensus(units: np.ndarray, people: list[str], seconds: np.ndarray | None, size: int) -> Human:
    """The gaps that most people marked, as many as the median person did."""
    marks: dict[str, set[int]] = {person: set() for person in people}
    for person, unit in zip(people, units.tolist(), strict=False):
        marks[person] |= {unit} - {0, size}
    agreement = np.bincount(
        np.array([unit for own in marks.values() for unit in own], int), minlength=size
    ) / len(marks)
    count = round(float(np.median([len(own) for own in marks.values()])))
    chosen = choose(Signal(agreement, np.flatnonzero(agreement).tolist()), count=count)
    return Human(chosen, agreement, seconds, f"the consensus of {len(marks)} people")


def _place_column(table: Table) -> str:
    found = [name for name in table.columns if _PLACE.fullmatch(name)]
    if len(found) != 1:
        raise ShemError(
            f"{table.path} needs one column of places, such as seconds or row, "
            f"but has {', '.join(found) or 'none'}. Choose with --human-column."
        )
    return found[0]


def _refuse_wide(path: StrPath) -> None:
    """Numbered columns, such as P1 and P2 or press1 and press2, of which only one would be read."""

    def numbered(names: list[str]) -> list[int] | None:
        stems = {
            at: found[1] for at, name in enumerate(names) if (found := re.fullmatch(r"([a-z]+)_?\d+", name))
        }
        is_wide = len(stems) > len(set(stems.values())) and len(stems) >= sum(map(bool, names)) - 1
        return list(stems) if is_wide else None

    places, rows = read_small_table(path, numbered, needs_header=True)
    if any(is_number(cell) for _, cells in rows for at, cell in enumerate(cells) if at in (places or ())):
        raise ShemError(f"{path} has presses side by side. Give one on each row, under participant,seconds.")


def _refuse_unnamed_people(table: Table, places: str) -> None:
    """Their presses would be taken for one list of boundaries."""
    for name in (name for name in table.columns if name not in ("", places)):
        values = [text for _, text in table.cells(name)]
        if all(values) and 1 < len(set(values)) < len(values):
            raise ShemError(
                f"{table.path}: if {name!r} says who pressed, name it participant. "
                f"If not, pass --human-column {places}."
            )


def read_human(
    path: StrPath, stream: Stream, unit: str | None = None, column: str | None = None, lag: float = 0
) -> Human:
    """`unit` is ms, s, row or word (from 1), or index or character (from 0), unless the file names it.

    `lag` is people's reaction time, which is taken off their times.
    """
    wanted = column_key(column or "")
    table = read_table(
        path, lambda name: name and (name == wanted or _PERSON.fullmatch(name) or _PLACE.fullmatch(name))
    )
    if not column or (table and table.find(_PERSON)):
        _refuse_wide(path)
    people: list[Cell] = []
    if table and sum(map(bool, table.columns)) > 1:
        header = (
            named_column(column, "--human-column", table.columns)
            if column
            else table.find(BOUNDARY) or _place_column(table)
        )
        cells, person = table.cells(header), table.find(_PERSON)
        people = table.cells(person) if person else []
        cells = [(line, "" if people and _MISSING.fullmatch(text) else text) for line, text in cells]
        places = [name for name in table.columns if name != header and _PLACE.fullmatch(name)]
        if people and len(places) == 1 and all(_FLAG.fullmatch(text) for _, text in cells):
            # A row for every person and place, with a flag where they pressed.
            header = places[0]
            cells = [
                (line, at * flag.startswith("1"))
                for (line, at), (_, flag) in zip(table.cells(header), cells, strict=True)
            ]
    else:
        cells, header = _listed(path)
    if not people and len(cells) == len(stream) > 2 and len({text for _, text in cells}) <= 2:
        return _marked(flags(path, cells), "a column")
    if table and not people and not column:
        _refuse_unnamed_people(table, header)
    for line, _ in (cell for cell in people if not any(map(str.isalnum, cell[1]))):
        with at_line(path, line):
            raise ShemError("this press names no person.")
    # Someone who never pressed has a row with no time, and still counts.
    order = sorted(range(len(cells)), key=lambda at: not cells[at][1])
    pressed = [cells[at] for at in order if cells[at][1]]
    units, seconds = _placed(stream, path, pressed, _unit(unit, header, pressed, path), lag)
    if people:
        return _consensus(
            units,
            [column_key(unicodedata.normalize("NFKC", people[at][1])) for at in order],
            seconds,
            len(stream),
        )
    return Human(sorted(set(units.tolist()) - {0, len(stream)}))


def own_boundaries(path: StrPath, stream: Stream, column: str | None = None) -> Human:
    """Those that a story's own file marks: in a table's column, or by empty lines in a text."""
    breaks = [found.end() for found in re.finditer(r"\n[^\S\n]*\n\s*(?=\S)", stream.text or "")]
    table = story_table(path, column) if stream.is_table else None
    if table:
        if name := named_column(column, "--human-column", table.columns) if column else table.find(BOUNDARY):
            cells = table.cells(name)
            marks, labels = flags(path, cells, any_text=True), np.array([text for _, text in cells])
            # A column that says yes throughout names each row's event instead. The first may be event 0.
            is_named = marks.all() or (len(set(labels)) > 2 and marks[marks.argmax() :].all())
            return _marked(
                np.r_[True, labels[1:] != labels[:-1]] if is_named else marks, f"the column {name}"
            )
    elif breaks and not column:
        starts = np.isin(np.arange(len(stream)), stream.units_at(breaks))
        # An empty line after every sentence is only how the text was typed.
        if not starts[1:].all():
            return _marked(starts, "the text's paragraphs")
    raise ShemError(
        f"{path} marks no boundaries. That takes a table with a column named {column or 'boundary'}, or a "
        "text without times whose events are paragraphs. To evaluate, you may also pass --human FILE."
    )
