"""The SSDVAE and SHEM pair of files: a chain a line, split by <TUP>, and a parallel file of frames."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any, TextIO

from shem.corpus.inputs.document import Document, Source
from shem.corpus.inputs.ready_made import written_event
from shem.errors import ShemError
from shem.events import SLOTS, Event
from shem.files.reading import describe, filled_lines, open_text, require_storable

NO_FRAME = "__NOFRAME__"
_NO_WORD = "_NULL_"
_NOT = "not_"
_SEPARATOR = re.compile("<TUP>", re.IGNORECASE)
_MARKER = re.compile("<(TUP|DIST)>", re.IGNORECASE)
_CHAIN_OPENING = re.compile(r"\s*(\S+\s+){3}\S+\s*<TUP>", re.IGNORECASE)


def tuple_records(line: str) -> list[dict[str, Any]]:
    """A line's events as `Event.from_dict` takes them."""
    records = []
    for written in _SEPARATOR.split(line):
        if len(words := written.split()) != len(SLOTS):
            raise ShemError(f"expected 'verb subject object preposition', but got {written.strip()[:80]!r}.")
        verb = words[0].removeprefix(_NOT)
        records.append(dict(zip(SLOTS, words, strict=True), verb=verb, negated=verb != words[0]))
    return records


def _token(word: str | None, absent: str) -> str:
    return "_".join(_MARKER.sub(r"\1", word or "").split()) or absent


def tuple_lines(events: Sequence[Event]) -> tuple[str, str]:
    """A chain's line in each of the two files."""
    written = (_NOT * e.negated + " ".join(_token(getattr(e, s), _NO_WORD) for s in SLOTS) for e in events)
    return " <TUP> ".join(written), " ".join(_token(event.frame, NO_FRAME) for event in events)


def holds_tuples(path: Path, head: str) -> bool:
    """The name decides for a file whose first chains have one event each."""
    opening = islice(filter(str.strip, head.split("\n")), 5)
    named = re.search(r"(?i)[-_.]tup(\.|$)", path.name)
    return bool(named) or any(_CHAIN_OPENING.match(line[:5000]) for line in opening)


def _paired(chains: TextIO, source: Source) -> Iterator[tuple[int, str, tuple[int, str] | None]]:
    if (path := source.reading.frames) is None:
        yield from ((number, line, None) for number, line in filled_lines(chains))
        return
    with open_text(path) as frames:
        for chain, tags in zip_longest(filled_lines(chains), filled_lines(frames.text)):
            if chain is None or tags is None:
                longer, shorter = (source.path, path) if chain else (path, source.path)
                raise ShemError(
                    f"{describe(longer)}, line {(chain or tags)[0]}: {describe(shorter)} has no line to go "
                    "with this one. The two files need the same number of lines."
                )
            yield chain[0], chain[1], tags


def read_tuples(text: TextIO, source: Source) -> Iterator[Document]:
    if source.reading.frames and source.reading.frames.is_file() and Path(source.path).is_file():
        # One lost line gives every later chain another's frames, so the pair is checked before any is used.
        with open_text(source.path) as again:
            for _ in _paired(again.text, source):
                pass
    for number, line, tags in _paired(text, source):
        try:
            if "<DIST>" in require_storable(line):
                raise ShemError("<DIST> marks a cloze item, which `shem evaluate cloze` reads.")
            records = tuple_records(line)
            if tags:
                if len(names := _SEPARATOR.sub(" ", tags[1]).split()) != len(records):
                    raise ShemError(
                        f"{len(records)} events, but {len(names)} frames in "
                        f"{source.reading.frames}, line {tags[0]}."
                    )
                for record, name in zip(records, names, strict=True):
                    record["frame"] = name
            yield Document(source.id_at(number), events=list(map(written_event, records)))
        except ShemError as error:
            yield source.broken(source.id_at(number), f"line {number}", error)
