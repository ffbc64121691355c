"""Tells a place where an event was removed from one where none was."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from shem.corpus.vocabulary import OBJECT
from shem.nn.coherence import MATCH_LEVELS, match_levels
from shem.nn.encoders import Events
from shem.nn.layers import FeedForward, head, neighbours, select
from shem.nn.settings import Architecture

_WHOLE, _CUT = (-2, -1, 0, 1), (-2, -1, 1, 2)
_CUT_BESIDE = (-3, -1, 0, 1), (-2, -1, 0, 2)
_COMPARED = (1, 2), (0, 2), (1, 3), (0, 1), (2, 3)
_RANK = 64


class GapScorer(nn.Module):
    """Reads the two events on each side of a place: what they are, and which words they share."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        width = architecture.width
        self.norm = nn.LayerNorm(width)
        self.by_place = nn.ModuleList(nn.Linear(width, width + _RANK) for _ in _WHOLE)
        self.matches = nn.Linear(len(_COMPARED) * 9 * len(MATCH_LEVELS), width, bias=False)
        self.products = nn.Linear(len(_COMPARED) * _RANK, width, bias=False)
        self.mix = FeedForward(width, 1)
        self.score = head(width, 1, 32)

    def _logits(self, events: Events, views: Sequence[Sequence[int]], seen: Tensor) -> list[Tensor]:
        """[B, T] for each view, which is four offsets. `seen` [B, T, 4] says which of them to read."""
        vectors, words = self.norm(events.vectors), events.pretrained[:, :, : OBJECT + 1]
        placed = [layer(vectors) for layer in self.by_place]
        levels = {
            distance: match_levels(words @ neighbours(words, [distance]).squeeze(2).mT).flatten(2)
            for distance in {view[b] - view[a] for view in views for a, b in _COMPARED}
        }

        def at(values: Tensor, offset: int, first: int, second: int) -> Tensor:
            return neighbours(values, [offset]).squeeze(2) * (seen[..., first] & seen[..., second])[..., None]

        logits = []
        for view in views:
            around = [at(placed[place], offset, place, place) for place, offset in enumerate(view)]
            matches = [at(levels[view[b] - view[a]], view[a], a, b) for a, b in _COMPARED]
            products = [around[a][..., :_RANK] * around[b][..., :_RANK] for a, b in _COMPARED]
            states = torch.stack(around).sum(0)[..., _RANK:] + self.products(torch.cat(products, -1))
            logits.append(
                self.score(self.mix(states + self.matches(torch.cat(matches, -1)))).squeeze(-1).float()
            )
        return logits

    def forward(self, events: Events) -> Tensor:
        """[B, T]: the log-likelihood ratio that an event was removed just before each position."""
        return self._logits(events, [_WHOLE], neighbours(events.mask, _WHOLE))[0]

    def loss(self, events: Events) -> Tensor:
        """[B, T]: each event's place with that event removed, against the same place left whole.

        In some chains the whole place has a cut beside it, which must not be taken for its own. Both
        see equally many events, or the count alone would tell them apart.
        """
        losses = []
        bounds = [round(len(events.mask) * share) for share in (0, 0.7, 0.85, 1)]
        for view, (first, last) in zip((_WHOLE, *_CUT_BESIDE), pairwise(bounds), strict=True):
            part = select(events, slice(first, last))
            cut, whole = self._logits(
                part, [_CUT, view], neighbours(part.mask, _CUT) & neighbours(part.mask, view)
            )
            losses.append(functional.softplus(-cut) + functional.softplus(whole))
        return torch.cat(losses)
