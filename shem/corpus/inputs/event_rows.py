"""Tables with one event a row, where neighbouring rows that share an id form a chain."""

from collections import OrderedDict
from collections.abc import Iterator, Mapping
from itertools import chain, groupby, islice
from typing import Any

from shem.corpus.inputs.columns import (
    CHAIN_COLUMNS,
    DOCUMENT_COLUMNS,
    POSITION_COLUMNS,
    event_columns,
    first_present,
    id_column,
)
from shem.corpus.inputs.document import Document, Reading, Row, Source
from shem.corpus.inputs.ready_made import written_event
from shem.corpus.inputs.splits import split_called
from shem.errors import ShemError
from shem.events import Event
from shem.files.reading import storable_name
from shem.files.writing import FORMULA

MAX_CHAIN = 2_000_000
_EVENTS_A_PART = 4096
_CHAINS_REMEMBERED = 100_000
_MISSING = {"", "NA", "N/A", "NaN", "nan", "<NA>"}
_TRUTH = dict.fromkeys(["true", "t", "yes", "y", "1", "1.0"], True) | dict.fromkeys(
    ["false", "f", "no", "n", "0", "0.0", ""], False
)


def _cell(row: Row, column: str) -> str:
    value = row.fields.get(column)
    cell = "" if value is None else str(value).strip()
    return cell[1:] if cell[:1] == "'" and FORMULA.match(cell) else cell


def _event(row: Row, columns: Mapping[str, str]) -> Event:
    if row.problem:
        raise ShemError(row.problem)
    for column in columns.values():
        if isinstance(value := row.fields.get(column), (list, dict, bytes)):
            raise ShemError(f'"{column}" should be a word or phrase, but is {value!r:.80}.')
    record: dict[str, Any] = {
        field: None if (cell := _cell(row, column)) in _MISSING else cell for field, column in columns.items()
    }
    negated = (record.get("negated") or "").lower()
    if negated not in _TRUTH:
        raise ShemError(f"negated should be true or false, but is {record['negated']!r:.80}.")
    record["negated"] = _TRUTH[negated]
    start, end, sentence = (_cell(row, column).removesuffix(".0") for column in POSITION_COLUMNS)
    record["span"] = (int(start), int(end)) if start or end else None
    record["sentence"] = int(sentence) if sentence else None
    return written_event(record)


def _chain_columns(columns: Mapping[str, Any], reading: Reading) -> list[str]:
    """A plain "id" comes last, since beside a document's id it numbers the events."""
    if not reading.id_column:
        found = [first_present(names, columns) for names in (DOCUMENT_COLUMNS, CHAIN_COLUMNS)]
        if any(found):
            return list(filter(None, found))
    if chosen := id_column(columns, reading):
        return [chosen]
    for name in (name for name in columns if name.endswith("_id") and name != "event_id"):
        raise ShemError(f"the column {name!r} may tell the chains apart. Name their ids with --id-column.")
    return []


def read_event_rows(rows: Iterator[Row], columns: Mapping[str, str], source: Source) -> Iterator[Document]:
    first = next(rows)
    try:
        id_columns = _chain_columns(first.fields, source.reading)
    except ShemError as error:
        yield source.broken(source.name, first.place, error)
        return
    key_columns = [*id_columns, "split"]
    current = ("",) * len(key_columns)

    def chain_of(row: Row) -> tuple[str, ...]:
        """An empty id repeats the one above, as merged cells are saved."""
        nonlocal current
        current = tuple([_cell(row, name) or above for name, above in zip(key_columns, current, strict=True)])
        return current

    seen: OrderedDict[tuple[str, ...], None] = OrderedDict()
    for key, members in groupby(chain([first], rows), chain_of):
        opening = next(members)
        document_id = storable_name(next(filter(None, key[:-1]), source.name))
        if key in seen:
            problem = f"the rows of chain {document_id!r} are not together. Sort the table by id."
            yield source.broken(document_id, opening.place, problem)
            continue
        events: list[Event] = []
        done, in_parts = 0, source.reading.in_parts
        for row in islice(chain([opening], members), None if in_parts else MAX_CHAIN):
            if in_parts and len(events) == _EVENTS_A_PART:
                yield Document(document_id, events=events, first_position=done)
                events, done = [], done + len(events)
            try:
                # JSON rows need not have the same keys.
                same = row.fields.keys() == first.fields.keys()
                events.append(
                    _event(row, columns if same else event_columns(row.fields, source.reading) or columns)
                )
            except ValueError as error:
                if in_parts:
                    yield from [Document(document_id, events=events, first_position=done)] * bool(events)
                    events, done = [], done + len(events) + 1
                yield source.broken(source.id_at(row.number), row.place, error)
        if next(members, None):  # noqa: B031
            problem = f"a chain may have {MAX_CHAIN:,} events. Name the chains' ids with --id-column."
            yield source.broken(document_id, opening.place, problem)
        elif events:
            yield Document(document_id, events=events, split=split_called(key[-1]), first_position=done)
        seen[key] = None
        if len(seen) > _CHAINS_REMEMBERED:
            seen.popitem(last=False)
