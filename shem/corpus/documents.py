"""Reads the documents in users' files: plain text, or JSON Lines of texts or ready-made events."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any

from shem.errors import ShemError
from shem.events import Event, normalise, with_frequent_frame
from shem.files import (
    COMPRESSED_SUFFIXES,
    STANDARD_INPUT,
    StrPath,
    at_line,
    checked,
    describe,
    require_decoded,
    unchecked_lines,
)

_JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
_UNREAD_SUFFIXES = {".csv", ".tsv", ".parquet", ".xml", ".html", ".pdf", ".docx", ".xlsx", ".zip", ".tar"}
_SPLIT_NAMES = {"train": "train", "training": "train", "test": "test"} | dict.fromkeys(
    ["dev", "val", "valid", "validation"], "validation"
)


@dataclass(frozen=True)
class Document:
    """One input record: a text, ready-made events, or the reason that it could not be read."""

    id: str | int
    text: str | None = None
    events: list[Event] = field(default_factory=list)
    error: str | None = None
    split: str | None = None


def _encodable(text: str) -> str:
    """JSON can spell half a character, which nothing can store."""
    return text.encode().decode()


def _parse_object(text: str) -> dict[str, Any]:
    try:
        record = json.loads(text)
    except json.JSONDecodeError as error:
        raise ShemError(f"not one JSON object on a line ({error.msg}, column {error.colno}).") from error
    if not isinstance(record, dict):
        raise ShemError('expected a JSON object such as {"id": 1, "text": "..."}.')
    return {key.strip().lower(): value for key, value in record.items()}


def _ready_made(record: Any) -> Event:
    """A frame that is left out is looked up, as for text. One given as null stays unknown."""
    event = normalise(Event.from_dict(record))
    return event if "frame" in (key.strip().lower() for key in record) else with_frequent_frame(event)


def _whole_text(lines: Iterable[tuple[int, str]], path: Path) -> str:
    return "\n".join(line for _, line in checked(lines, path))


def _from_record(text: str, path: Path, name: str, number: int, unit: str = "line") -> Document:
    document = Document(f"{name}:{number}")
    try:
        with at_line(path, number, unit):
            require_decoded(text)
            record = _parse_object(text)
            if (given := record.get("id")) is not None:
                document = Document(given if isinstance(given, int) else _encodable(str(given)))
            if isinstance(record.get("events"), list):
                _encodable(json.dumps(record["events"], ensure_ascii=False))
                return replace(document, events=list(map(_ready_made, record["events"])))
            if "text" in record and isinstance(record["text"], str | None):
                return replace(document, text=record["text"] or "")
            raise ShemError(f'a row needs a "text" string or an "events" list; it has {list(record)}.')
    except ShemError as error:
        return replace(document, error=str(error))


def _from_whole_json(text: str, path: Path, name: str) -> Iterator[Document]:
    """An array of rows, or one row spread over many lines."""
    try:
        content = json.loads(text)
    except json.JSONDecodeError as error:
        raise ShemError(f"{describe(path)}, line {error.lineno}: not JSON ({error.msg}).") from error
    for number, record in enumerate(content if isinstance(content, list) else [content], start=1):
        yield _from_record(json.dumps(record), path, name, number, "item")


def _read_file(path: Path, name: str) -> Iterator[Document]:
    suffixes = [suffix.lower() for suffix in path.suffixes if suffix not in COMPRESSED_SUFFIXES]
    suffix = suffixes[-1] if suffixes else ""
    if suffix in _UNREAD_SUFFIXES:
        raise ShemError(f"{path}: shem reads plain text and JSON Lines, not {suffix} files.")
    lines = unchecked_lines(path)
    opening = []
    for number, line in lines:
        opening.append((number, line))
        if line.strip():
            break
    first = opening[-1][1].strip() if opening else ""
    lines = chain(opening, lines)
    if first in ("{", "[") or re.match(r"\[\s*\{", first):
        yield from _from_whole_json(_whole_text(lines, path), path, name)
    elif suffix in _JSON_SUFFIXES or re.match(r'\{\s*"', first):
        yield from (_from_record(line, path, name, number) for number, line in lines if line.strip())
    else:
        yield Document(name, text=_whole_text(lines, path))


def _files(inputs: Iterable[StrPath]) -> Iterator[tuple[Path, str]]:
    """Each file with a name that is the same on every machine."""
    for path in map(Path, inputs):
        if path.is_dir():
            for inside in sorted(path.rglob("*")):
                relative = inside.relative_to(path)
                if inside.is_file() and not any(part.startswith(".") for part in relative.parts):
                    yield inside, relative.as_posix()
        elif path.exists() or str(path) == STANDARD_INPUT:
            yield path, describe(path.name)
        else:
            raise ShemError(f"There is no file or folder {path}.")


def _named_splits(paths: Sequence[Path]) -> list[str | None]:
    """The split that each file's folder, or else its name, gives it, if the files are arranged that way."""
    whole = [path.absolute() for path in paths]
    shared = len(Path(os.path.commonpath([path.parent for path in whole] or [Path()])).parts)
    splits = []
    for path in whole:
        words = [*path.parent.parts[shared:], *re.split(r"[-_.\d]+", path.name)]
        splits.append(next((_SPLIT_NAMES[w.lower()] for w in words if w.lower() in _SPLIT_NAMES), None))
    return splits if {"train"} < set(splits) - {None} else [None] * len(paths)


@dataclass(frozen=True, kw_only=True)
class Reading:
    """What the inputs cannot say for themselves. `frames` is the parallel file of a <TUP> file."""

    text_column: str | None = None
    id_column: str | None = None
    frames: Path | None = None


def read_documents(inputs: Sequence[StrPath], reading: Reading = Reading()) -> Iterator[Document]:  # noqa: B008
    """The documents in files, folders or standard input ("-"), in order."""
    files = list(_files(inputs))
    for (path, name), split in zip(files, _named_splits([path for path, _ in files]), strict=True):
        try:
            yield from (replace(document, split=split) for document in _read_file(path, name))
        except ShemError as error:
            yield Document(name, error=str(error))
