"""Tells a file's format from its first lines and its name, and hands it to that format's reader."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

import frames
from shem.corpus.inputs.document import Document, Source
from shem.corpus.inputs.json_rows import array_rows, line_rows
from shem.corpus.inputs.pairs import is_named_as_frames
from shem.corpus.inputs.parquet import parquet_rows
from shem.corpus.inputs.records import read_rows
from shem.corpus.inputs.tables import TABLE_SUFFIXES, find_header, is_table, table_rows
from shem.corpus.inputs.tuples import NO_FRAME, holds_tuples, read_tuples
from shem.corpus.inputs.wikiextractor import OPENING_TAG, read_articles
from shem.errors import ShemError
from shem.files.reading import describe, open_text, suffix_of, whole_text

_JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
_ADVICE = {
    suffix: advice
    for suffixes, advice in {
        ".zip .tar .tgz .7z .rar": "Unpack it first.",
        ".xls .xlsx .ods": "Save it as CSV.",
        ".pdf .doc .docx .odt .rtf .epub .htm .html": "Save it as plain text.",
        ".xml": "Save it as plain text; for a Wikipedia dump, run WikiExtractor.",
    }.items()
    for suffix in suffixes.split()
}
_JSON_OVER_LINES = re.compile(r"\s*(\[\s*\{|[\[{][ \t]*\n|\[\s*\]\s*$)")
_JSON_LINE = re.compile(r'\s*\{\s*"')
_MARKUP = re.compile(r"\s*(<\?xml|<mediawiki|<!doctype html|<html|%PDF-|\{\\rtf)", re.IGNORECASE)


def _is_binary(head: str) -> bool:
    """One stray NUL, as fixed-width exports leave, should not cost a file."""
    return head.count("\0") > 1 and head.count("\0") > len(head) // 500


def read_file(source: Source) -> Iterator[Document]:
    path, reading = Path(source.path), source.reading
    suffix = suffix_of(path)
    with open_text(path) as (text, head):
        if suffix == ".parquet" or head.startswith("PAR1\x15"):
            yield from read_rows(parquet_rows(text.buffer, source), source)
        elif OPENING_TAG.match(head):
            yield from read_articles(text, source)
        elif suffix in _ADVICE:
            raise ShemError(f"{path}: shem does not read {suffix} files. {_ADVICE[suffix]}")
        elif _JSON_OVER_LINES.match(head) or (suffix == ".json" and head.lstrip().startswith("[")):
            yield from read_rows(array_rows(text), source)
        elif suffix in _JSON_SUFFIXES or _JSON_LINE.match(head):
            yield from read_rows(line_rows(text), source)
        elif _is_binary(head) or _MARKUP.match(head):
            raise ShemError(
                f"{describe(path)} is a binary or markup file. Save it as plain text, CSV or JSON."
            )
        elif suffix in TABLE_SUFFIXES or is_table(head, reading):
            if header := find_header(head, suffix, reading):
                yield from read_rows(table_rows(text, header, source), source)
        elif reading.frames or holds_tuples(path, head):
            yield from read_tuples(text, source)
        else:
            yield _plain_text(text, head, source)


def _plain_text(text: TextIO, head: str, source: Source) -> Document:
    opening = head.lstrip().partition("\n")[0].split()
    named = is_named_as_frames(Path(source.path)) and len(opening) > 1
    if NO_FRAME in opening or (named and all(map(frames.find, opening))):
        raise ShemError(f"{describe(source.path)} holds frames. Pass it with --frames, and its <TUP> file.")
    return Document(source.name, whole_text(text, source.path))
