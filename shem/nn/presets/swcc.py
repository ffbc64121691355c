"""The SWCC baseline (Gao et al. 2022): contrastive learning and clustering of events, with no frames."""

from collections.abc import Sequence, Set
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from shem.corpus.batches import Batch
from shem.errors import ShemError
from shem.nn.backbone import Backbone
from shem.nn.layers import IMPOSSIBLE, head
from shem.nn.settings import Architecture

_TEMPERATURE = 0.3
_PROTOTYPES = 10
_SINKHORN_STEPS, _SINKHORN_SMOOTHING = 3, 0.05


def balanced(scores: Tensor) -> Tensor:
    """Sinkhorn's soft assignment [N, K] of rows to columns, which all get an equal share."""
    shares = scores.detach().float() / _SINKHORN_SMOOTHING
    for _ in range(_SINKHORN_STEPS):
        shares = shares.log_softmax(0).log_softmax(1)
    return shares.exp()


def _contrast(anchors: Tensor, positives: Tensor) -> Tensor:
    """InfoNCE for each row, against the other anchors."""
    logits = (anchors @ anchors.T).float().diagonal_scatter((anchors * positives).float().sum(-1))
    return -(logits / _TEMPERATURE).log_softmax(-1).diagonal().mean()


class SwccNetwork(nn.Module):
    preset = "swcc"

    def __init__(self, architecture: Architecture, backbone: Backbone) -> None:
        super().__init__()
        if getattr(backbone.model.tokenizer, "mask_token_id", None) is None:
            raise ShemError("swcc needs a backbone with a mask token, such as google-bert/bert-base-uncased.")
        self.architecture, self.backbone = architecture, backbone
        self.prototypes = nn.Parameter(torch.randn(_PROTOTYPES, backbone.width))
        self.masked_word = head(self._transformer.get_embedding_dimension(), self._words.shape[1])

    @property
    def _transformer(self) -> Any:
        return self.backbone.model[0]

    @property
    def _words(self) -> Tensor:
        return self._transformer.model.get_input_embeddings().weight

    def _masked_word_loss(self, texts: Sequence[str], noise: torch.Generator) -> Tensor:
        """One token is hidden in each text, which is about BERT's 15%."""
        features, tokenizer = self.backbone.features(texts), self.backbone.model.tokenizer
        tokens = features["input_ids"]
        special = torch.isin(tokens, tokens.new_tensor(tokenizer.all_special_ids))
        draws = torch.rand(tokens.shape, generator=noise, device=tokens.device)
        places = torch.arange(len(tokens)), draws.masked_fill(special, IMPOSSIBLE).argmax(1)
        answers = tokens[places]
        tokens[places] = tokenizer.mask_token_id
        states = self._transformer(features)["token_embeddings"][places]
        return functional.cross_entropy((self.masked_word(states) @ self._words.T).float(), answers)

    def losses(self, batch: Batch, noise: torch.Generator, wanted: Set[str]) -> dict[str, Tensor]:
        """Two events are drawn from each chain, so a pair counts as often as it occurs together."""
        draws = torch.rand(batch.mask.shape, generator=noise, device=batch.mask.device)
        pairs = draws.masked_fill(~batch.mask, IMPOSSIBLE).topk(2).indices.T.tolist()
        chains = batch.phrases()
        own, beside = ([chain[at] for chain, at in zip(chains, places, strict=True)] for places in pairs)
        anchors, first, second, neighbours = self.backbone([*own, *own, *own, *beside]).chunk(4)

        views = (_contrast(anchors, first) + _contrast(anchors, second)) / 2
        prototypes = functional.normalize(self.prototypes, dim=-1)
        scores = [(view @ prototypes.T).float() for view in (first, second)]
        swapped = [
            functional.cross_entropy(guess / _TEMPERATURE, balanced(other))
            for guess, other in zip(scores, reversed(scores), strict=True)
        ]
        return {
            "event_contrast": views + _contrast(anchors, neighbours),
            "prototypes": swapped[0] + swapped[1],
            "masked_words": self._masked_word_loss(own, noise),
        }
