"""Vectors for events and chains, from the best encoder that a model has."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from shem.corpus.batches import Batcher
from shem.corpus.vocabulary import Vocabulary
from shem.errors import ShemError
from shem.events import Chain, read_out
from shem.files import require_vacant, staged
from shem.nn.backbone import Backbone
from shem.nn.bart import BartNetwork
from shem.nn.network import Network
from shem.nn.phrase_encoder import PhraseEncoder
from shem.nn.presets import AnyNetwork
from shem.nn.settings import LossWeights

_SMALL_BATCH, _LARGE_BATCH = 64, 512


class Embedder:
    """Events given to it must be canonical already."""

    def __init__(
        self, network: AnyNetwork, vocabulary: Vocabulary, encoder: PhraseEncoder | None, losses: LossWeights
    ) -> None:
        self._network, self._vocabulary, self._has_topics = network, vocabulary, losses.event_contrast > 0
        self._encoder = encoder or (network.backbone if isinstance(network.backbone, Backbone) else None)
        self._width = self._encoder.width if self._encoder else network.architecture.width
        self._batch_size = _LARGE_BATCH if encoder or network.backbone is None else _SMALL_BATCH

    @cached_property
    def _batcher(self) -> Batcher:
        return Batcher(self._vocabulary)

    def _embed(self, events: Chain) -> Tensor:
        if self._encoder is not None:
            return self._encoder([read_out(event).lower() for event in events])
        batch = self._batcher.from_chains([[event] for event in events])
        network, batch = self._network, batch.to(next(self._network.parameters()).device)
        if isinstance(network, BartNetwork):
            return network.embed(batch)
        assert isinstance(network, Network)
        read = network.read(batch)
        return functional.normalize(
            network.topic(read).embeddings if self._has_topics else read.vectors, dim=-1
        )[:, 0]

    def _blocks(self, chains: Sequence[Chain]) -> Iterator[tuple[slice, np.ndarray]]:
        """The rows of all the chains' events, a few at a time."""
        events, start = chain.from_iterable(chains), 0
        while batch := list(islice(events, self._batch_size)):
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
