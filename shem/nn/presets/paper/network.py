"""The paper's two layers, joined by the projection."""

from collections.abc import Set
from itertools import accumulate

import torch
from torch import Tensor, nn
from torch.nn import functional

from shem.corpus.batches import Batch
from shem.corpus.vocabulary import LIST_OF_SLOT, Vocabulary
from shem.events import SLOTS
from shem.nn.latents import (
    BASE_LAYER,
    COMPRESSION_LAYER,
    ChainLatents,
    Projection,
    observed_marks,
    published_frame_losses,
)
from shem.nn.presets.paper.layer import Latents, Layer, mean_state
from shem.nn.settings import Architecture
from shem.nn.words import Subwords, WordVectors

_LATENTS_WITH_OWN_WEIGHTS = 5
_SEPARATOR = 0


class PaperNetwork(nn.Module):
    """A chain is each event's verb, subject, object and modifier, with a separator between events."""

    preset, backbone = "paper", None
    list_starts: Tensor

    def __init__(self, architecture: Architecture, vocabulary: Vocabulary, subwords: Subwords | None) -> None:
        """Words start from the `subwords`, which a network that is about to be loaded does not need."""
        super().__init__()
        self.architecture = architecture
        *starts, words = accumulate(map(len, vocabulary.words), initial=_SEPARATOR + 1)
        self.register_buffer("list_starts", torch.tensor([starts[n] for n in LIST_OF_SLOT]), persistent=False)
        word_width, abstract = architecture.word_width, len(vocabulary.abstract_frames)
        self.words = nn.Embedding(words, word_width)
        self.base = Layer(architecture, word_width, _LATENTS_WITH_OWN_WEIGHTS, len(vocabulary.frames), words)
        self.projection = Projection(vocabulary)
        self.words_again = nn.Embedding(words, word_width) if architecture.lexical else None
        upper_input = word_width if architecture.lexical else architecture.frame_width
        self.compression = Layer(architecture, upper_input, architecture.abstract_frames, abstract, words)
        if subwords is not None:
            self._start_from(WordVectors(vocabulary, subwords, 1).listed[:, :word_width])

    @torch.no_grad()
    def _start_from(self, pretrained: Tensor) -> None:
        """As published, only the base layer's words are pretrained. These have the size of GloVe's."""
        for table in self.words, self.base.decoder.words:
            table.weight.mul_(0.1)[_SEPARATOR + 1 :, : pretrained.shape[1]] += 6 * pretrained

    def _tokens(self, classes: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """[B, 1 + L], starting with a separator, and which of the L are not padding."""
        tokens = functional.pad(classes + self.list_starts, (1, 0), value=_SEPARATOR).flatten(1)
        return tokens, mask[..., None].expand(-1, -1, len(SLOTS) + 1).flatten(1)[:, 1:]

    def _infer(
        self, batch: Batch, hidden: Tensor | None = None, noise: torch.Generator | None = None
    ) -> tuple[Latents, Latents]:
        """A `hidden` event [B, T] leaves the encoder's input, but still has its latent."""
        classes, visible = batch.classes, batch.mask
        if hidden is not None:
            visible, order = (visible & ~hidden).sort(dim=1, descending=True, stable=True)
            classes = classes.take_along_dim(order[..., None], dim=1)
        tokens, readable = self._tokens(classes, visible)
        shown = observed_marks(batch.frames, len(self.base.table))
        below = self.base.infer(self.words(tokens[:, 1:]), readable, shown, batch.mask, noise)

        likeliest = observed_marks(below.samples.argmax(-1), len(self.base.table))
        projected = self.projection(likeliest.float(), batch.mask) > 0
        offered = projected[:, None].expand(-1, self.architecture.abstract_frames, -1)
        inputs, present = (
            (below.embeddings, batch.mask)
            if self.words_again is None
            else (self.words_again(tokens[:, 1:]), readable)
        )
        return below, self.compression.infer(
            inputs, present, offered, torch.ones_like(offered[..., 0]), noise
        )

    def _rebuild(self, batch: Batch, below: Latents, above: Latents) -> tuple[Tensor, Tensor]:
        tokens, mask = self._tokens(batch.classes, batch.mask)
        return (self.base.decoder(tokens, below) * mask).sum(1), (
            self.compression.decoder(tokens, above) * mask
        ).sum(1)

    def infer(self, batch: Batch) -> ChainLatents:
        """The injection gives all the projected frames one logit, so the latents take the commonest."""
        below, _ = self._infer(batch)
        votes = self.projection(below.samples, batch.mask)
        best = votes.topk(min(self.architecture.abstract_frames, votes.shape[1]))
        return ChainLatents(
            below.samples.argmax(-1), best.indices.where(best.values > 0.5, best.indices[:, :1])
        )

    def reconstruct(self, seen: Batch, scored: Batch, hidden: Tensor | None = None) -> dict[str, Tensor]:
        return dict(
            zip(
                (BASE_LAYER, COMPRESSION_LAYER),
                self._rebuild(scored, *self._infer(seen, hidden)),
                strict=True,
            )
        )

    def embed(self, batch: Batch) -> Tensor:
        """[B, 2 D]: the encoder's mean state."""
        tokens, mask = self._tokens(batch.classes, batch.mask)
        return functional.normalize(
            mean_state(self.base.encoder(self.words(tokens[:, 1:]), mask), mask), dim=-1
        )

    def losses(self, batch: Batch, noise: torch.Generator, wanted: Set[str]) -> dict[str, Tensor]:
        """In the published units. The abstract latents are always injected, so they have no KL."""
        below, above = self._infer(batch, noise=noise)
        base, abstract = self._rebuild(batch, below, above)
        tokens = self._tokens(batch.classes, batch.mask)[1].sum()
        return published_frame_losses(below.logits, batch) | {
            "base_rebuild": -base.sum() / tokens,
            "abstract_rebuild": -abstract.sum() / tokens,
        }
