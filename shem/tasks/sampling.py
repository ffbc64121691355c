"""Which documents a benchmark uses."""

import heapq
import random
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from shem.corpus.storage import Corpus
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

    def stories(self, data: Path, shortest: int) -> list[Story]:
        """The documents with at least `shortest` events. Those of a cloze file are its true chains."""
        found: Iterable[Story]
        if data.is_dir():
            found = (story for story in Corpus(data).documents(self.split) if len(story[1]) >= shortest)
            chosen = heapq.nsmallest(self.limit, found, key=lambda story: self.draws(story[0]).random())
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
