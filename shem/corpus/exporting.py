"""Writes a corpus in the formats that are read as ready-made events."""

import json
from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shem.corpus.inputs.columns import EVENT_FIELDS, POSITION_COLUMNS
from shem.corpus.inputs.tuples import tuple_lines
from shem.corpus.storage import SPLITS, Corpus, count_events, documents_of
from shem.errors import ShemError, unknown_name
from shem.events import SLOTS, Event
from shem.files.reading import StrPath
from shem.files.writing import require_vacant, staged, write_csv

Shards = Iterable[pa.Table]
_JSON = json.JSONEncoder(ensure_ascii=False)
_WORDS = attrgetter(*SLOTS, "frame")


def _as_json(values: pa.Array) -> pa.Array:
    """Built by Arrow, so that Python spells each distinct word only once."""
    if pa.types.is_struct(values.type):
        pieces: list[str | pa.Array] = []
        for field, column in zip(values.type, values.flatten(), strict=True):
            pieces += [f'{", " if pieces else "{"}"{field.name}": ', _as_json(column)]
        return pc.binary_join_element_wise(*pieces, "}", "")
    if pa.types.is_list(values.type):
        ends = np.r_[0, values.value_lengths().fill_null(0).to_numpy().cumsum()]
        items = pc.binary_join(pa.ListArray.from_arrays(ends, _as_json(values.flatten())), ", ")
        return pc.if_else(values.is_null(), "null", pc.binary_join_element_wise("[", items, "]", ""))
    if pa.types.is_string(values.type):
        words = values.dictionary_encode(null_encoding="encode")
        return pa.array(map(_JSON.encode, words.dictionary.to_pylist()), pa.string()).take(words.indices)
    return values.cast(pa.string()).fill_null("null")


def _write_jsonl(shards: Shards, folder: Path, split: str) -> None:
    with (folder / f"{split}.jsonl").open("w", encoding="utf-8", newline="") as file:
        for rows in (rows for shard in shards for rows in shard.to_batches(max_chunksize=1024)):
            print(*_as_json(rows.to_struct_array()).to_pylist(), sep="\n", file=file)


def _chains(shards: Shards) -> Iterator[tuple[str, list[Event]]]:
    return (document for shard in shards for document in documents_of(shard))


def _write_csv(shards: Shards, folder: Path, split: str) -> None:
    # The chain's number keeps apart documents that share an id.
    rows = (
        [name, number, *_WORDS(event), str(event.negated).lower(), *(event.span or ("", "")), event.sentence]
        for number, (name, events) in enumerate(_chains(shards), start=1)
        for event in events
    )
    # Without the byte-order mark, Excel garbles accented names.
    write_csv(
        folder / f"{split}.csv", ["document_id", "chain", *EVENT_FIELDS, *POSITION_COLUMNS], rows, "utf-8-sig"
    )


def _write_tuples(shards: Shards, folder: Path, split: str) -> None:
    with (
        (folder / f"{split}_TUP.txt").open("w", encoding="utf-8", newline="") as tuples,
        (folder / f"{split}_frame.txt").open("w", encoding="utf-8", newline="") as frames,
    ):
        for _, events in _chains(shards):
            for line, file in zip(tuple_lines(events), (tuples, frames), strict=True):
                print(line, file=file)


_WRITERS: dict[str, Callable[[Shards, Path, str], None]] = {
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

    def counted(split: str) -> Iterator[pa.Table]:
        for shard in corpus.tables(split):
            counts["documents"] += len(shard)
            counts["events"] += count_events(shard)
            yield shard

    with staged(folder) as draft:
        draft.mkdir()
        for split in SPLITS:
            _WRITERS[file_format](counted(split), draft, split)
    return counts
