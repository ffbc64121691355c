"""Turns rows of any format into documents."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from shem.corpus.inputs.columns import event_columns, id_column, text_column
from shem.corpus.inputs.document import Document, Row, Source
from shem.corpus.inputs.event_rows import read_event_rows
from shem.corpus.inputs.ready_made import written_event
from shem.corpus.inputs.splits import split_called
from shem.corpus.inputs.wikiextractor import article_text, is_article
from shem.errors import ShemError
from shem.events import Event
from shem.files.reading import require_storable


def read_rows(rows: Iterable[Row], source: Source) -> Iterator[Document]:
    """The first sound row says whether each is a document or one event of a chain."""
    rows = iter(rows)
    for row in rows:
        if row.problem:
            yield source.broken(source.id_at(row.number), row.place, row.problem)
        elif columns := event_columns(row.fields, source.reading):
            yield from read_event_rows(chain([row], rows), columns, source)
        else:
            yield from _read_document_rows(chain([row], rows), source)


def _read_document_rows(rows: Iterable[Row], source: Source) -> Iterator[Document]:
    column = None
    for number, place, fields, problem in rows:
        document_id: str | int = source.id_at(number)
        try:
            if problem:
                raise ShemError(problem)
            given = fields.get(id_column(fields, source.reading) or "id")
            if isinstance(given, float) and given.is_integer():  # as pandas saves ids when one is missing
                given = int(given)
            if given is not None and given != "":
                document_id = given if isinstance(given, int) else require_storable(str(given).strip())
            split = split_called(fields.get("split"))
            if not source.reading.text_column and (events := _events(fields.get("events"))) is not None:
                yield Document(document_id, events=events, split=split)
                continue
            # The choice holds for the file, so that a row which lacks its text does not offer another field.
            if column is None or ("text" in fields and column != "text"):
                column = text_column(fields, source.reading)
            yield Document(document_id, _text(fields, column), split=split)
        except ValueError as error:
            yield source.broken(document_id, place, error)


def _events(value: Any) -> list[Event] | None:
    if isinstance(value, str) and value.startswith(("[{", "[]")):  # a list in a table's cell
        value = json.loads(value)
    return list(map(written_event, value)) if isinstance(value, list) else None


def _text(fields: dict[str, Any], column: str) -> str:
    if column not in fields:
        raise ShemError(f'a row needs a "{column}" string or an "events" list; it has {list(fields)[:30]}.')
    text = fields[column]
    if isinstance(text, list) and all(isinstance(part, str) for part in text):
        text = "\n\n".join(text)
    if not isinstance(text, str | None):
        raise ShemError(f'"{column}" should be a string, but is {text!r:.80}.')
    text = require_storable(text or "")
    return article_text(text, fields["title"]) if is_article(fields) else text
