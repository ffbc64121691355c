"""Cuts documents into training chains. A batch is a pure function of the seed and the step."""

from functools import lru_cache

import numpy as np

from shem.corpus.batches import Batch, Batcher
from shem.corpus.cache import NO_FRAME, CorpusCache
from shem.corpus.vocabulary import Vocabulary


def is_observed(events: np.ndarray, seed: int, share: float) -> np.ndarray:
    """Whether each event's frame is shown: a hash (SplitMix64), so it is the same in every epoch."""
    bits = (events.astype(np.uint64) + np.uint64(seed << 32)) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return (bits >> np.uint64(11)) / 2**53 < share


class Windows:
    """Every document of two events or more, covered once an epoch by windows that shift at random."""

    def __init__(
        self,
        cache: CorpusCache,
        vocabulary: Vocabulary,
        events: np.ndarray,
        offsets: np.ndarray,
        *,
        length: int,
        batch_size: int,
        observe: float,
        seed: int,
    ) -> None:
        self._spellings, self._events, self._offsets = cache.spellings, events, offsets
        self._length, self._observe, self._seed = length, observe, seed
        self._batcher = Batcher(vocabulary)
        # NO_FRAME is -1, so it picks the last entry.
        self._frame_numbers = np.array([*map(vocabulary.frames.index, cache.frames), NO_FRAME])
        sizes = np.diff(offsets)
        self._first_window = np.concatenate([[0], np.cumsum(-(-sizes // length) * (sizes > 1))])
        self.chains = int(self._first_window[-1])
        self.steps_per_epoch = -(-self.chains // batch_size)
        self._order = lru_cache(maxsize=1)(self._shuffle)

    def _shuffle(self, epoch: int) -> tuple[np.ndarray, np.ndarray]:
        """The windows in random order, openings apart from the rest, and the order of their batches.

        Among mixed windows, a contrastive loss learns "both are openings" in place of "same story".
        """
        draws = np.random.default_rng([self._seed, 0, epoch])
        is_opening = np.zeros(self.chains + 1, bool)
        is_opening[self._first_window] = True
        order = np.arange(self.chains, dtype=np.uint32)
        draws.shuffle(order)
        opens = is_opening[order]
        return np.concatenate([order[opens], order[~opens]]), draws.permutation(self.steps_per_epoch)

    def positions(self, step: int) -> tuple[np.ndarray, np.ndarray]:
        """The step's events by number [B, T], and which of them are not padding."""
        order, batches = self._order(step // self.steps_per_epoch)
        part = int(batches[step % self.steps_per_epoch])
        first, last = (bound * self.chains // self.steps_per_epoch for bound in (part, part + 1))
        windows = order[first:last].astype(np.int64)
        documents = np.searchsorted(self._first_window, windows, side="right") - 1
        start, end = self._offsets[documents], self._offsets[documents + 1]
        earlier, reach = windows - self._first_window[documents], self._length // 2
        shift = np.random.default_rng([self._seed, 1, step]).integers(-reach, reach + 1, len(windows))
        wanted = start + earlier * self._length + shift * (earlier > 0)
        positions = np.maximum(np.minimum(wanted, end - self._length), start)[:, None] + np.arange(
            self._length
        )
        return np.minimum(positions, end[:, None] - 1), positions < end[:, None]

    def batch(self, step: int) -> Batch:
        positions, mask = self.positions(step)
        events = self._events[positions]
        distinct, words = np.unique(events["words"], return_inverse=True)
        observed = is_observed(positions, self._seed, self._observe)
        frames = np.where(observed, self._frame_numbers[events["frame"]], NO_FRAME)
        spellings = self._spellings.take(distinct).to_pylist()
        return self._batcher.from_numbers(spellings, words, events["negated"], mask, frames)
