"""Vectors for events and chains, from the best encoder that a model has."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from shem.batching import batches
from shem.corpus.batches import plain_phrase
from shem.errors import ShemError
from shem.events import Chain, Event
from shem.files.writing import require_vacant, staged
from shem.model.reader import Reader
from shem.nn.backbone import Backbone
from shem.nn.phrase_encoder import PhraseEncoder
from shem.nn.presets.base import Network
from shem.nn.presets.swcc import SwccNetwork

_SMALL_BATCH, _LARGE_BATCH = 64, 512


class Embedder:
    """Events given to it must be canonical already."""

    def __init__(self, reader: Reader, encoder: PhraseEncoder | None) -> None:
        self._reader, backbone = reader, reader.network.backbone
        self._encoder = encoder or (backbone if isinstance(backbone, Backbone) else None)
        self._batch_size = _LARGE_BATCH if encoder or backbone is None else _SMALL_BATCH
        with torch.inference_mode():
            self._width = self._embed([Event("begin")]).shape[1]

    def _embed(self, events: Chain) -> Tensor:
        if self._encoder is not None:
            return self._encoder(list(map(plain_phrase, events)))
        network, batch = self._reader.network, self._reader.batch([[event] for event in events])
        if isinstance(network, Network) and "event_contrast" in self._reader.trained:
            return network.topic(network.read(batch)).embeddings[:, 0]
        assert not isinstance(network, SwccNetwork)
        return network.embed(batch)

    def _blocks(self, chains: Sequence[Chain]) -> Iterator[tuple[slice, np.ndarray]]:
        """The rows of all the chains' events, a few at a time."""
        start = 0
        for batch in batches(chain.from_iterable(chains), lambda _: 1, self._batch_size):
            with torch.inference_mode():
                rows = self._embed(batch).cpu().numpy()
            yield slice(start, start := start + len(batch)), rows

    def __call__(self, events: Chain) -> np.ndarray:
        rows = np.empty((len(events), self._width), np.float32)
        for place, block in self._blocks([events]):
            rows[place] = block
        return rows

    def chains(self, chains: Sequence[Chain]) -> np.ndarray:
        owners = torch.repeat_interleave(torch.tensor([len(events) for events in chains], dtype=torch.int64))
        sums = torch.zeros(len(chains), self._width)
        for place, block in self._blocks(chains):
            sums.index_add_(0, owners[place], torch.from_numpy(block))
        return functional.normalize(sums, dim=-1).numpy()

    def export(self, folder: Path) -> None:
        if self._encoder is None:
            raise ShemError(
                "This model's embedding needs layers that sentence-transformers lacks. Export the model in "
                "the package, or one trained with --backbone under the preset base or swcc."
            )
        require_vacant(folder)
        with staged(folder) as draft:
            self._encoder.save(draft)
