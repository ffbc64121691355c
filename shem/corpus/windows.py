"""Cuts documents into training chains. A batch is a pure function of the seed and its number."""

from typing import NamedTuple

import numpy as np

from shem.corpus.batches import Batch, Batcher
from shem.corpus.cache import NO_FRAME, CorpusCache
from shem.corpus.hashing import is_observed, shuffled
from shem.corpus.vocabulary import Vocabulary


class Documents(NamedTuple):
    """Some of a cache's events, and the offsets at which their documents start and the last ends."""

    name: str
    events: np.ndarray
    offsets: np.ndarray


def _windows_before(offsets: np.ndarray, length: int) -> np.ndarray:
    """[2, documents + 1]: how many opening windows come before each document, and how many others."""
    sizes = np.diff(offsets, prepend=offsets[0])
    return np.stack([sizes > 1, np.maximum(sizes - 1, 0) // length]).cumsum(1)


class Windows:
    """Every document of two events or more, covered once an epoch by windows that shift at random."""

    def __init__(
        self,
        cache: CorpusCache,
        vocabulary: Vocabulary,
        documents: Documents,
        *,
        length: int,
        batch_size: int,
        observe: float,
        seed: int,
    ) -> None:
        self._spellings, (name, self._events, self._offsets) = cache.spellings, documents
        self._length, self._observe, self._seed = length, observe, seed
        self._batcher = Batcher(vocabulary)
        numbers = {frame: number for number, frame in enumerate(vocabulary.frames)}
        # NO_FRAME is -1, so it picks the last entry.
        self._frame_numbers = np.array([*(numbers.get(frame, NO_FRAME) for frame in cache.frames), NO_FRAME])
        self._before = cache.remembered(
            f"{name}.windows-{length}", lambda: _windows_before(self._offsets, length)
        )
        self.chains = int(self._before[:, -1].sum())
        self.batches_per_epoch = -(-self.chains // batch_size)

    def windows(self, number: int) -> tuple[np.ndarray, np.ndarray]:
        """The document of each window in a batch, and how many of that document's windows come before it.

        Openings are batched together: among mixed windows, a contrastive loss learns "both are openings"
        in place of "same story".
        """
        epoch, place = divmod(number, self.batches_per_epoch)
        part = int(shuffled(np.array([place]), self.batches_per_epoch, self._seed, epoch, 0)[0])
        places = np.arange(*(bound * self.chains // self.batches_per_epoch for bound in (part, part + 1)))
        openings, others = self._before[:, -1].tolist()
        first = shuffled(places[places < openings], openings, self._seed, epoch, 1)
        later = shuffled(places[places >= openings] - openings, others, self._seed, epoch, 2)
        opened, continued = (
            before.searchsorted(own, "right") - 1
            for before, own in zip(self._before, (first, later), strict=True)
        )
        earlier = later - self._before[1, continued] + 1
        return np.concatenate([opened, continued]), np.concatenate([np.zeros_like(first), earlier])

    def positions(self, number: int) -> tuple[np.ndarray, np.ndarray]:
        """The batch's events by number [B, T], and which of them are not padding."""
        documents, earlier = self.windows(number)
        start, end, reach = self._offsets[documents], self._offsets[documents + 1], self._length // 2
        shift = np.random.default_rng([self._seed, 1, number]).integers(-reach, reach + 1, len(documents))
        wanted = start + earlier * self._length + shift * (earlier > 0)
        first = np.maximum(np.minimum(wanted, end - self._length), start)
        positions = first[:, None] + np.arange(self._length)
        return np.minimum(positions, end[:, None] - 1), positions < end[:, None]

    def batch(self, number: int) -> Batch:
        positions, mask = self.positions(number)
        events = self._events[positions]
        distinct, words = np.unique(events["words"], return_inverse=True)
        observed = is_observed(positions, self._seed, self._observe)
        frames = np.where(observed, self._frame_numbers[events["frame"]], NO_FRAME)
        spellings = self._spellings.take(distinct).to_pylist()
        return self._batcher.from_numbers(spellings, words, events["negated"], mask, frames)
