"""The Lightning data module."""

from collections.abc import Callable, Iterable, Iterator
from itertools import count

import numpy as np
from pytorch_lightning import LightningDataModule

from shem.corpus.batches import Batch
from shem.corpus.cache import CorpusCache
from shem.corpus.storage import Corpus
from shem.corpus.vocabulary import VERB, build_vocabulary
from shem.corpus.windows import Windows
from shem.errors import ShemError
from shem.training.settings import Settings

_MIN_CHAINS = 10
_HELD_OUT_SHARE = 0.05


class _Loader:
    """Starts afresh each time it is iterated. Lightning would take a plain list for several loaders."""

    def __init__(self, batches: Callable[[], Iterable[Batch]]) -> None:
        self._batches = batches

    def __iter__(self) -> Iterator[Batch]:
        return iter(self._batches())


def _hold_out_end(offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The offsets before and after a cut near the end, which may fall inside a document."""
    end = offsets[1:][np.diff(offsets) > 1].max(initial=2)
    cut = min(int(end * (1 - _HELD_OUT_SHARE)), end - 2)
    return np.append(offsets[offsets < cut], cut), np.insert(offsets[offsets > cut], 0, cut)


class ChainData(LightningDataModule):
    def __init__(self, corpus: Corpus, settings: Settings, subwords: list[str]) -> None:
        super().__init__()
        cache = CorpusCache(corpus)
        sizes = settings.network.verbs, settings.network.participants, settings.network.modifiers
        self.vocabulary = build_vocabulary(cache, sizes, settings.relation, subwords)
        self._validation_steps = -(-settings.validation_chains // settings.batch_size)
        self._accumulate = settings.accumulate

        def windows(events: np.ndarray, offsets: np.ndarray) -> Windows:
            return Windows(
                cache,
                self.vocabulary,
                events,
                offsets,
                length=settings.chain_length,
                batch_size=settings.batch_size,
                observe=settings.observe,
                seed=settings.seed,
            )

        events, offsets = cache.split("train")
        self.training, self.validation = windows(events, offsets), windows(*cache.split("validation"))
        if not self.validation.chains:
            before, after = _hold_out_end(offsets)
            self.training, self.validation = windows(events, before), windows(events, after)
        if not self.vocabulary.listed(VERB):
            raise ShemError(f"{corpus.folder} is too small to train on: no verb occurs three times in it.")
        if self.training.chains < _MIN_CHAINS:
            raise ShemError(
                f"{corpus.folder} is too small to train on: it gives {self.training.chains} training chains "
                f"of two events or more, and {_MIN_CHAINS} are needed. Extract more documents."
            )

    def train_dataloader(self) -> _Loader:
        """One endless pass that starts wherever the trainer stands, so a resumed run sees the same data."""
        return _Loader(
            lambda: map(
                self.training.batch, count(self.trainer.global_step * self._accumulate if self.trainer else 0)
            )
        )

    def val_dataloader(self) -> _Loader:
        steps = min(self.validation.steps_per_epoch, self._validation_steps)
        batches = [self.validation.batch(step) for step in range(steps)]
        return _Loader(lambda: batches)
