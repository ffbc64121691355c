"""The Lightning data module."""

from collections.abc import Callable, Iterable, Iterator
from itertools import count

import numpy as np
from pytorch_lightning import LightningDataModule, Trainer

from shem.corpus.batches import Batch
from shem.corpus.cache import CorpusCache
from shem.corpus.vocabulary import Vocabulary
from shem.corpus.windows import Documents, Windows
from shem.training.settings import Settings

Numbered = tuple[int, Batch]
"""A batch with its number, which also seeds its noise."""

_HELD_OUT_SHARE = 0.05


class _Loader:
    """Starts afresh each time it is iterated. Lightning would take a plain list for several loaders."""

    def __init__(self, batches: Callable[[], Iterable[Numbered]]) -> None:
        self._batches = batches

    def __iter__(self) -> Iterator[Numbered]:
        return iter(self._batches())


def _hold_out_end(documents: Documents) -> tuple[Documents, Documents]:
    """Those before and after a cut near the end, which may fall inside a document."""
    _, events, offsets = documents
    end = offsets[1:][np.diff(offsets) > 1].max(initial=2)
    cut = min(int(end * (1 - _HELD_OUT_SHARE)), end - 2)
    return (
        Documents("start", events, np.append(offsets[offsets < cut], cut)),
        Documents("end", events, np.insert(offsets[offsets > cut], 0, cut)),
    )


class ChainData(LightningDataModule):
    """Processes take the batches in turn, so P of them see what one sees with P times the `accumulate`."""

    trainer: Trainer

    def __init__(self, cache: CorpusCache, vocabulary: Vocabulary, settings: Settings) -> None:
        super().__init__()
        self._validation_batches = -(-settings.validation_chains // settings.batch_size)
        self._accumulate = settings.accumulate

        def windows(documents: Documents) -> Windows:
            return Windows(
                cache,
                vocabulary,
                documents,
                length=settings.chain_length,
                batch_size=settings.batch_size,
                observe=settings.observe,
                seed=settings.seed,
            )

        training, validation = (Documents(name, *cache.split(name)) for name in ("train", "validation"))
        self.training, self.validation = windows(training), windows(validation)
        if not self.validation.chains:
            self.training, self.validation = map(windows, _hold_out_end(training))

    def _training_batches(self) -> Iterator[Numbered]:
        """One endless pass that starts wherever the trainer stands, so a resumed run sees the same data."""
        trainer, processes = self.trainer, self.trainer.world_size
        numbers = count(trainer.global_step * self._accumulate * processes + trainer.global_rank, processes)
        for number in numbers:
            batch = self.training.batch(number)
            yield number, batch.for_gpu() if trainer.strategy.root_device.type == "cuda" else batch

    def train_dataloader(self) -> _Loader:
        return _Loader(self._training_batches)

    def val_dataloader(self) -> _Loader:
        """Shares may be uneven or empty: no batch is repeated to fill them."""
        numbers = range(min(self.validation.batches_per_epoch, self._validation_batches))
        own = numbers[self.trainer.global_rank :: self.trainer.world_size]
        batches = [(number, self.validation.batch(number)) for number in own]
        return _Loader(lambda: batches)
