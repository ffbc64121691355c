"""Infers a chain's latents, and rebuilds chains from them over the closed vocabulary."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from shem.events import Chain
from shem.model.reader import Reader
from shem.model.runner import in_batches
from shem.nn.presets.haqae import Haqae
from shem.nn.presets.paper import PaperNetwork
from shem.nn.presets.ssdvae import Ssdvae

Autoencoder = Ssdvae | Haqae | PaperNetwork
BOTH_LAYERS = "both layers"


class ChainFrames(NamedTuple):
    """A frame for each event, and the chain's distinct abstract frames."""

    events: list[str]
    abstract: list[str]


def infer_frames(
    network: Ssdvae | PaperNetwork, reader: Reader, chains: Sequence[Chain]
) -> list[ChainFrames]:
    names = reader.vocabulary

    def infer(batch: list[Chain]) -> Iterable[ChainFrames]:
        frames, abstract = network.infer(reader.batch(batch))
        for chain, below, above in zip(batch, frames.tolist(), abstract.tolist(), strict=True):
            distinct = [names.abstract_frames[frame] for frame in dict.fromkeys(above)]
            yield ChainFrames([names.frames[frame] for frame in below[: len(chain)]], distinct)

    return in_batches(infer, chains, len)


class Reconstructor(NamedTuple):
    network: Autoencoder
    reader: Reader

    def __call__(
        self,
        chains: Sequence[Chain],
        seen: Sequence[Chain] | None = None,
        hidden: Sequence[int] | None = None,
    ) -> dict[str, Tensor]:
        """Each layer's log-probabilities [N], and last their mean if there are two.

        The encoder reads each chain, or else one of the same length in `seen`, less the event `hidden`.
        """

        def score(numbers: list[int]) -> Iterable[dict[str, float]]:
            scored = self.reader.batch([chains[number] for number in numbers])
            read = scored if seen is None else self.reader.batch([seen[number] for number in numbers])
            unseen = torch.zeros_like(scored.mask)
            if hidden is not None:
                unseen[range(len(numbers)), [hidden[number] for number in numbers]] = True
            layers = self.network.reconstruct(read, scored, None if hidden is None else unseen)
            return (
                dict(zip(layers, row, strict=True)) for row in torch.stack([*layers.values()], 1).tolist()
            )

        rows = in_batches(score, range(len(chains)), lambda number: len(chains[number]))
        layers = {name: torch.tensor([row[name] for row in rows]) for name in rows[0]}
        return layers if len(layers) == 1 else layers | {BOTH_LAYERS: torch.stack([*layers.values()]).mean(0)}
