"""Writes a corpus in the formats that are read as ready-made events."""

import json
from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter
from pathlib import Path

from shem.corpus.inputs.columns import EVENT_FIELDS, POSITION_COLUMNS
from shem.corpus.inputs.tuples import tuple_lines
from shem.corpus.storage import SPLITS, Corpus
from shem.errors import ShemError, unknown_name
from shem.events import SLOTS, Event
from shem.files.reading import StrPath
from shem.files.writing import require_vacant, staged, write_csv

Chains = Iterable[tuple[str, list[Event]]]
_WORDS = attrgetter(*SLOTS, "frame")


def _write_jsonl(chains: Chains, folder: Path, split: str) -> None:
    with (folder / f"{split}.jsonl").open("w", encoding="utf-8", newline="") as file:
        for document_id, events in chains:
            row = {"id": document_id, "events": [event.to_dict() for event in events]}
            print(json.dumps(row, ensure_ascii=False), file=file)


def _write_csv(chains: Chains, folder: Path, split: str) -> None:
    # The chain's number keeps apart documents that share an id.
    rows = (
        [name, number, *_WORDS(event), str(event.negated).lower(), *(event.span or ("", "")), event.sentence]
        for number, (name, events) in enumerate(chains, start=1)
        for event in events
    )
    # Without the byte-order mark, Excel garbles accented names.
    write_csv(
        folder / f"{split}.csv", ["document_id", "chain", *EVENT_FIELDS, *POSITION_COLUMNS], rows, "utf-8-sig"
    )


def _write_tuples(chains: Chains, folder: Path, split: str) -> None:
    with (
        (folder / f"{split}_TUP.txt").open("w", encoding="utf-8", newline="") as tuples,
        (folder / f"{split}_frame.txt").open("w", encoding="utf-8", newline="") as frames,
    ):
        for _, events in chains:
            for line, file in zip(tuple_lines(events), (tuples, frames), strict=True):
                print(line, file=file)


_WRITERS: dict[str, Callable[[Chains, Path, str], None]] = {
    "jsonl": _write_jsonl,
    "csv": _write_csv,
    "tup": _write_tuples,
}


def export_corpus(source: StrPath, folder: StrPath, file_format: str = "jsonl") -> dict[str, int]:
    """Fill a new folder, and count the documents and events written.

    An empty split gets a file too, since a lone train file would be split afresh when it is read.
    """
    if file_format not in _WRITERS:
        raise ShemError(unknown_name("format", file_format, _WRITERS))
    corpus, folder = Corpus(source), Path(folder).resolve()
    require_vacant(folder)
    counts = {"documents": 0, "events": 0}

    def counted(split: str) -> Iterator[tuple[str, list[Event]]]:
        for document_id, events in corpus.documents(split):
            counts["documents"] += 1
            counts["events"] += len(events)
            yield document_id, events

    with staged(folder) as draft:
        draft.mkdir()
        for split in SPLITS:
            _WRITERS[file_format](counted(split), draft, split)
    return counts
