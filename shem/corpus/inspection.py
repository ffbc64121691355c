"""What a stored corpus holds, counted a shard at a time."""

from collections import Counter
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from shem.corpus.storage import SPLITS, Corpus, from_arrow
from shem.events import phrase
from shem.files.reading import StrPath

_EVENTS_SHOWN = 6


@dataclass(frozen=True)
class Counts:
    """`frame_coverage` is the share of events that have a frame."""

    documents: int
    events: int
    frame_coverage: float
    distinct_frames: int
    distinct_verbs: int


@dataclass(frozen=True)
class Sample:
    """The opening of a chain that has `events` in all."""

    id: str
    events: int
    phrases: list[str]
    frames: list[str | None]


@dataclass(frozen=True)
class Inspection:
    """`frames` and `verbs` count the commonest, over all splits."""

    splits: dict[str, Counts]
    total: Counts
    frames: dict[str, int]
    verbs: dict[str, int]
    samples: list[Sample]


def _tally(words: pa.Array) -> dict[str, int]:
    counted = pc.value_counts(words.drop_null())
    return dict(zip(counted.field("values").to_pylist(), counted.field("counts").to_pylist(), strict=True))


def _counts(documents: int, frames: Counter[str], verbs: Counter[str]) -> Counts:
    return Counts(documents, verbs.total(), frames.total() / (verbs.total() or 1), len(frames), len(verbs))


def _samples(shard: pa.Table, wanted: int) -> list[Sample]:
    """Evenly spaced, since neighbouring documents are often alike."""
    samples, wanted = [], min(wanted, len(shard))
    for row in (place * len(shard) // wanted for place in range(wanted)):
        chain = shard["events"][row].values
        opening = from_arrow(chain[:_EVENTS_SHOWN])
        frames = [event.frame for event in opening]
        samples.append(Sample(shard["id"][row].as_py(), len(chain), list(map(phrase, opening)), frames))
    return samples


def inspect_corpus(folder: StrPath, top: int = 10, samples: int = 3) -> Inspection:
    corpus = Corpus(folder)
    splits: dict[str, Counts] = {}
    shown: list[Sample] = []
    all_frames, all_verbs = Counter[str](), Counter[str]()
    for split in SPLITS:
        documents, frames, verbs = 0, Counter[str](), Counter[str]()
        for shard in corpus.tables(split):
            events = shard["events"].combine_chunks().flatten()
            documents += len(shard)
            frames.update(_tally(events.field("frame")))
            verbs.update(_tally(events.field("verb")))
            shown += _samples(shard, samples - len(shown))
        splits[split] = _counts(documents, frames, verbs)
        all_frames += frames
        all_verbs += verbs
    total = _counts(sum(counts.documents for counts in splits.values()), all_frames, all_verbs)
    return Inspection(
        splits, total, dict(all_frames.most_common(top)), dict(all_verbs.most_common(top)), shown
    )
