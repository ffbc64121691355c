"""Which documents a benchmark uses."""

import random
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from shem.corpus.storage import SCHEMA, Corpus, documents_of
from shem.errors import ShemError
from shem.events import BLANK, Event, normalise
from shem.extraction import tag_frames
from shem.tasks.readers.cloze import read_cloze

CHAIN_LENGTH = 5
Story = tuple[str, list[Event]]
"""A document's id and events."""


@dataclass(frozen=True)
class Sample:
    """Up to `limit` documents of a corpus's split, drawn with a seed. A public file is used whole."""

    split: str = "test"
    limit: int = 2000
    seed: int = 0

    def draws(self, *purpose: object) -> random.Random:
        """Random numbers that depend only on the seed and on what they are for."""
        return random.Random(repr((self.seed, *purpose)))

    def _drawn(self, corpus: Corpus, shortest: int) -> list[Story]:
        """Only those that are kept become Python objects."""
        kept = SCHEMA.empty_table().append_column("lot", pa.array([], pa.float64()))
        for shard in corpus.tables(self.split):
            shard = shard.filter(pc.greater_equal(pc.list_value_length(shard["events"]), shortest))
            lots = pa.array([self.draws(name).random() for name in shard["id"].to_pylist()], pa.float64())
            kept = pa.concat_tables([kept, shard.append_column("lot", lots).cast(kept.schema)])
            kept = kept.take(pc.sort_indices(kept["lot"])[: min(self.limit, len(kept))])
        return list(documents_of(kept))

    def stories(self, data: Path, shortest: int) -> list[Story]:
        """The documents with at least `shortest` events. Those of a cloze file are its true chains."""
        if data.is_dir():
            chosen = self._drawn(Corpus(data), shortest)
        else:
            found = ((item.id, item.context + item.candidates[0]) for item in read_cloze(data)[1])
            chosen = [
                (name, tag_frames([normalise(event, frame=BLANK) for event in events]))
                for name, events in found
                if len(events) >= shortest
            ]
        if len(chosen) < 2:
            where = f"The {self.split} split of {data}" if data.is_dir() else data
            raise ShemError(
                f"{where} needs two documents of at least {shortest} events, but has {len(chosen)}."
            )
        return chosen
