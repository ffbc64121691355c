"""A trained network of any preset, with what turns chains into its input."""

from collections.abc import Sequence
from functools import cached_property

from shem.corpus.batches import Batch, Batcher
from shem.corpus.vocabulary import Vocabulary
from shem.events import Chain
from shem.nn.presets import AnyNetwork


class Reader:
    """`trained` names the losses that the network learned from."""

    def __init__(self, network: AnyNetwork, vocabulary: Vocabulary, trained: set[str]) -> None:
        self.network = network.eval().requires_grad_(False)
        self.vocabulary, self.trained = vocabulary, trained
        self.device = next(network.parameters()).device

    @cached_property
    def _batcher(self) -> Batcher:
        return Batcher(self.vocabulary)

    def batch(self, chains: Sequence[Chain]) -> Batch:
        """The chains must be canonical already."""
        return self._batcher.from_chains(chains).to(self.device)
