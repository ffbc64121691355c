"""The model over a corpus's commonest words, as a baseline for `Model.complete`."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, product
from math import prod
from typing import Any

import torch
from torch import Tensor

from shem.cognition.base import Scale
from shem.cognition.elman_mcrae.model import ElmanMcRae
from shem.cognition.sequences import Padded, crops
from shem.corpus.storage import Corpus
from shem.errors import ShemError
from shem.events import BLANK, SLOTS, Event, normalise
from shem.files.reading import StrPath
from shem.model import Candidate

_DOCUMENTS, _SPAN = 10_000, 5


class RoleFiller:
    """Trains on a corpus's first training documents, with `words` units a role. Settings are the model's."""

    def __init__(self, corpus: StrPath, words: int = 500, *, progress: bool = False, **settings: Any) -> None:
        chains = [
            events for _, events in islice(Corpus(corpus).documents("train"), _DOCUMENTS) if len(events) > 1
        ]
        if not chains:
            raise ShemError(f"{corpus} has no training document with two events.")
        counts = {
            slot: Counter(getattr(event, slot) for chain in chains for event in chain) for slot in SLOTS
        }
        # The commonest come first. None is a filler like any other.
        self.fillers = {slot: [word for word, _ in own.most_common(words)] for slot, own in counts.items()}
        pairs = [(slot, word) for slot, own in self.fillers.items() for word in own]
        self._units = {pair: unit for unit, pair in enumerate(pairs, start=1)}
        self.model = ElmanMcRae(
            **{"steps": 1500, "span": _SPAN} | settings, roles=tuple(map(len, self.fillers.values()))
        )
        scale = Scale(torch.zeros(len(pairs)), torch.ones(len(pairs)))
        self.model.fit_batches(scale, self._batches(list(map(self._numbered, chains))), progress)

    def _numbered(self, events: Sequence[Event]) -> Tensor:
        """[T, 4], with 0 for a word that has no unit."""
        return torch.tensor(
            [[self._units.get((slot, getattr(event, slot)), 0) for slot in SLOTS] for event in events]
        )

    def _activities(self, numbered: Tensor) -> Tensor:
        return torch.zeros(*numbered.shape[:-1], len(self._units) + 1).scatter_(-1, numbered, 1)[..., 1:]

    def _batches(self, chains: list[Tensor]) -> Iterator[Padded]:
        for numbered, mask in crops(chains, self.model.batch_size, self.model.span):
            yield Padded(self._activities(numbered), mask)

    def _candidates(self, event: Event, activations: Tensor, k: int) -> list[Candidate]:
        options = {}
        for (slot, words), own in zip(self.fillers.items(), activations.split(self.model.roles), strict=True):
            if getattr(event, slot) == BLANK:
                shares, best = own.topk(min(k, len(own)))
                options[slot] = [
                    (words[at], share) for at, share in zip(best.tolist(), shares.tolist(), strict=True)
                ]
        found = []
        for choice in product(*options.values()) if options else []:
            chosen, shares = zip(*choice, strict=True)
            found.append(Candidate(replace(event, **dict(zip(options, chosen, strict=True))), prod(shares)))
        return sorted(found, key=lambda candidate: -candidate.probability)[:k]

    def complete(self, events: Iterable[Event], k: int = 5) -> list[list[Candidate]]:
        """As `Model.complete`, but from earlier events only, and with activations for probabilities."""
        if not (chain := list(map(normalise, events))):
            return []
        completed = torch.tensor(self.model.complete(self._activities(self._numbered(chain))))
        return [self._candidates(event, own, k) for event, own in zip(chain, completed, strict=True)]
