"""A corpus as memory-mapped integer arrays, built once for each fingerprint."""

import json
import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from operator import itemgetter
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from filelock import FileLock
from platformdirs import user_cache_path

from shem.corpus.storage import Corpus
from shem.errors import ShemError
from shem.events import SLOTS
from shem.files.writing import staged

NO_FRAME = -1
EVENT_RECORD = np.dtype([("words", "<i4", len(SLOTS)), ("frame", "<i4"), ("negated", "?")])
_LAYOUT_VERSION = 1
_EVENTS_AT_ONCE = 1_000_000
# The test split stays out, so that nothing in training can read it.
_CACHED_SPLITS = ("train", "validation")


class CorpusCache:
    """Events as numbers.

    `spellings[n]` is the text of word n (None for an absent slot), `counts[n]` is how often it fills
    each slot in the training split, and `frames[n]` is the name of frame n.
    """

    def __init__(self, corpus: Corpus) -> None:
        root = Path(os.environ.get("SHEM_CACHE") or user_cache_path("shem"))
        self._folder = root / f"{corpus.fingerprint}-{_LAYOUT_VERSION}"
        root.mkdir(parents=True, exist_ok=True)
        with FileLock(self._folder.with_suffix(".lock")):
            if not self._folder.exists():
                with staged(self._folder) as draft:
                    _build(corpus, draft)
        with self._reading():
            words = pa.ipc.open_file(pa.memory_map(str(self._folder / "spellings.arrow")))
            self.spellings: pa.Array = words.get_batch(0)["spelling"]
            self.counts: np.ndarray = np.load(self._folder / "counts.npy", mmap_mode="r")
            self.frames: list[str] = json.loads((self._folder / "frames.json").read_bytes())
            self._splits = {name: self._open_split(name) for name in _CACHED_SPLITS}

    def _open_split(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        offsets = np.load(self._folder / f"{name}.offsets.npy", mmap_mode="r")
        if not offsets[-1]:
            return np.empty(0, EVENT_RECORD), offsets
        return np.memmap(self._folder / f"{name}.events", EVENT_RECORD, "r", shape=int(offsets[-1])), offsets

    def split(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """A split's `EVENT_RECORD`s, and the offsets at which its documents start and the last ends."""
        return self._splits[name]

    def remembered(self, name: str, compute: Callable[[], np.ndarray]) -> np.ndarray:
        """An array that follows from the corpus alone, so that only the first run pays for it."""
        path = self._folder / f"{name}.npy"
        if not path.exists():
            with staged(path) as draft, draft.open("wb") as file:
                np.save(file, compute())
        with self._reading():
            return np.load(path, mmap_mode="r")

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (OSError, EOFError, ValueError) as error:
            raise ShemError(f"The cache {self._folder} is damaged. Remove it, and run this again.") from error

    def _count_framed(self, values: Callable[[np.ndarray], np.ndarray], size: int) -> np.ndarray:
        """How often each value occurs among the training events that have a frame."""
        events, counts = self.split("train")[0], np.zeros(size, np.int64)
        for part in np.array_split(events, len(events) // _EVENTS_AT_ONCE + 1):
            counts += np.bincount(values(part[part["frame"] != NO_FRAME]), minlength=size)
        return counts

    def frame_counts(self) -> dict[str, int]:
        counts = self.remembered(
            "frame-counts", lambda: self._count_framed(itemgetter("frame"), len(self.frames))
        )
        return dict(zip(self.frames, counts.tolist(), strict=True))

    def framed_verbs(self) -> list[str]:
        """Those that have a frame at least once."""

        def find() -> np.ndarray:
            return np.flatnonzero(self._count_framed(lambda part: part["words"][:, 0], len(self.spellings)))

        return self.spellings.take(np.array(self.remembered("framed-verbs", find))).to_pylist()


def _number(column: pa.Array, numbers: defaultdict[str | None, int]) -> np.ndarray:
    encoded = pc.dictionary_encode(column, null_encoding="encode")
    return np.array([numbers[value] for value in encoded.dictionary.to_pylist()], int)[encoded.indices]


def _build(corpus: Corpus, folder: Path) -> None:
    folder.mkdir()
    words: defaultdict[str | None, int] = defaultdict(count().__next__)
    frames: defaultdict[str | None, int] = defaultdict(count().__next__, {None: NO_FRAME})
    counts = np.zeros((0, len(SLOTS)), np.int64)
    for split in _CACHED_SPLITS:
        lengths = [np.zeros(1, np.int64)]
        with (folder / f"{split}.events").open("wb") as file:
            for table in corpus.tables(split):
                documents = table["events"].combine_chunks()
                events = documents.flatten()
                records = np.empty(len(events), EVENT_RECORD)
                records["words"] = np.stack([_number(events.field(slot), words) for slot in SLOTS], axis=1)
                records["frame"] = _number(events.field("frame"), frames)
                records["negated"] = events.field("negated").to_numpy(zero_copy_only=False)
                file.write(records.tobytes())
                lengths.append(documents.value_lengths().to_numpy())
                counts = np.pad(counts, ((0, len(words) - len(counts)), (0, 0)))
                if split == "train":
                    np.add.at(counts, (records["words"], np.arange(len(SLOTS))), 1)
        np.save(folder / f"{split}.offsets.npy", np.concatenate(lengths).cumsum())
    np.save(folder / "counts.npy", counts)
    (folder / "frames.json").write_text(json.dumps([name for name in frames if name is not None]))
    spellings = pa.record_batch({"spelling": pa.array(list(words), pa.large_string())})
    with pa.ipc.new_file(str(folder / "spellings.arrow"), spellings.schema) as writer:
        writer.write_batch(spellings)
