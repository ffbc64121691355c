"""The corpus on disk: a folder of Parquet shards for each split, and a manifest."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from shem.errors import ShemError, unknown_name
from shem.events import SLOTS, Event
from shem.files.manifest import read_manifest
from shem.files.reading import StrPath
from shem.files.writing import write_json

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
SPLITS = ("train", "validation", "test")
_EVENTS_PER_BATCH = 10_000

_EVENT = pa.struct(
    [
        *((name, pa.string()) for name in (*SLOTS, "frame")),
        ("negated", pa.bool_()),
        ("span", pa.list_(pa.int32())),
        ("sentence", pa.int32()),
    ]
)
SCHEMA = pa.schema([("id", pa.string()), ("events", pa.list_(_EVENT))])


def split_of(document_id: str) -> str:
    """90/5/5 by a hash of the id, so the same on every machine."""
    bucket = int.from_bytes(hashlib.sha256(document_id.encode()).digest()[:8]) % 20
    return {0: "test", 1: "validation"}.get(bucket, "train")


def to_arrow(chains: Iterable[Iterable[Event]]) -> pa.ListArray:
    """Converted a batch at a time, so that a very long chain is never held as Python objects."""
    batches, records, ends = [], [], [0]
    for events in chains:
        for event in events:
            records.append(event.to_dict())
            if len(records) == _EVENTS_PER_BATCH:
                batches.append(pa.array(records, _EVENT))
                records = []
        ends.append(len(batches) * _EVENTS_PER_BATCH + len(records))
    return pa.ListArray.from_arrays(ends, pa.concat_arrays([*batches, pa.array(records, _EVENT)]))


def from_arrow(records: pa.StructArray) -> list[Event]:
    """A column at a time, which is faster and smaller than a dictionary for each event."""
    columns = (column.to_pylist() for column in records.flatten())
    return [
        Event(*fields, span=span and tuple(span), sentence=sentence)
        for *fields, span, sentence in zip(*columns, strict=True)
    ]


def documents_of(table: pa.Table) -> Iterator[tuple[str, list[Event]]]:
    """Each row's id and events."""
    for rows in table.to_batches(max_chunksize=64):
        events = iter(from_arrow(rows["events"].flatten()))
        for name, length in zip(
            rows["id"].to_pylist(), rows["events"].value_lengths().to_pylist(), strict=True
        ):
            yield name, list(islice(events, length))


def to_table(ids: Sequence[str], chains: Sequence[Sequence[Event]]) -> pa.Table:
    return pa.table([list(ids), to_arrow(chains)], schema=SCHEMA)


def count_events(documents: pa.Table) -> int:
    return sum(len(chunk.flatten()) for chunk in documents["events"].chunks)


class CorpusWriter:
    """Fills an empty folder, one shard at a time. No shard is ever empty."""

    def __init__(self, folder: Path, events_per_shard: int = 250_000) -> None:
        self._folder = folder
        self._events_per_shard = events_per_shard
        self._waiting: dict[str, list[pa.Table]] = {split: [] for split in SPLITS}
        self._events_waiting = dict.fromkeys(SPLITS, 0)
        self._shards: dict[str, list[dict[str, Any]]] = {split: [] for split in SPLITS}

    def add(self, split: str, documents: pa.Table) -> None:
        if len(documents):
            self._waiting[split].append(documents)
            self._events_waiting[split] += count_events(documents)
        if self._events_waiting[split] >= self._events_per_shard:
            self._write_shard(split)

    def _write_shard(self, split: str) -> None:
        # In one piece, so that the file does not depend on how its rows arrived.
        table = pa.concat_tables(self._waiting[split]).combine_chunks()
        self._waiting[split], self._events_waiting[split] = [], 0
        name = f"{split}/part-{len(self._shards[split]):05}.parquet"
        (self._folder / split).mkdir(parents=True, exist_ok=True)
        with (self._folder / name).open("wb") as shard:
            pq.write_table(table, shard, compression="zstd", compression_level=9)
        self._shards[split].append(
            {
                "file": name,
                "documents": len(table),
                "events": count_events(table),
                "sha256": hashlib.sha256((self._folder / name).read_bytes()).hexdigest(),
            }
        )

    def finish(self, **details: object) -> None:
        for split in SPLITS:
            if self._waiting[split]:
                self._write_shard(split)
        header = {"format": "shem-corpus", "format_version": FORMAT_VERSION}
        write_json(self._folder / MANIFEST, header | details | {"splits": self._shards})


class Corpus:
    """A stored corpus, opened for reading."""

    def __init__(self, folder: StrPath) -> None:
        self.folder = Path(folder)
        manifest = read_manifest(self.folder / MANIFEST, "corpus", FORMAT_VERSION)
        try:
            self._shards = {
                split: {shard["file"]: shard["sha256"] for shard in manifest["splits"][split]}
                for split in SPLITS
            }
        except (KeyError, TypeError) as error:
            raise ShemError(f"{self.folder / MANIFEST} is damaged: its list of shards is wrong.") from error

    @property
    def fingerprint(self) -> str:
        """Changes whenever any event does."""
        return hashlib.sha256(json.dumps(self._shards).encode()).hexdigest()[:24]

    def tables(self, split: str) -> Iterator[pa.Table]:
        """The shards of a split, each checked against the manifest."""
        if split not in SPLITS:
            raise ShemError(unknown_name("split", split, SPLITS))
        for content in self._contents(split):
            # Arrow's threads can abort a process that ends while they still hold Python's bytes.
            yield pq.ParquetFile(pa.BufferReader(content), pre_buffer=False).read(use_threads=False)

    def verify(self) -> None:
        """Check every shard against the manifest."""
        for split in SPLITS:
            for _ in self._contents(split):
                pass

    def _contents(self, split: str) -> Iterator[bytes]:
        for name, checksum in self._shards[split].items():
            path = self.folder / name
            if not path.is_file() or hashlib.sha256(content := path.read_bytes()).hexdigest() != checksum:
                raise ShemError(f"{path} is missing, damaged or edited. Extract the corpus again.")
            yield content

    def documents(self, split: str) -> Iterator[tuple[str, list[Event]]]:
        return chain.from_iterable(map(documents_of, self.tables(split)))
