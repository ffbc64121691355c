"""Chains as tensors. Training and inference both come through `Batcher.from_numbers`."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers
from torch import Tensor
from torch.nn import functional

from shem.corpus.cache import NO_FRAME
from shem.corpus.vocabulary import ABSENT, LIST_OF_SLOT, OTHER, Vocabulary
from shem.events import BLANK, SLOTS, Chain, Event, read_out, word_key

_WORDS_REMEMBERED = 100_000
BLANK_WORD = 1
"""A batch numbers its own words: `ABSENT`, this, and then each distinct word."""


class Spelling(NamedTuple):
    """Some words' subwords, end to end: word w has `lengths[w]` of `subwords`."""

    subwords: Tensor
    lengths: Tensor

    def padded(self) -> "Spelling":
        """Both as long as a power of two, so that shapes recur. An unused last word takes up the slack."""
        size = 1 << max(map(len, self)).bit_length()
        subwords, lengths = (functional.pad(part, (0, size - len(part))) for part in self)
        lengths[-1] = size - len(self.subwords)
        return Spelling(subwords, lengths)


class Written(NamedTuple):
    """The words as they were given: `words` [B, T, 4] points into `spellings`."""

    spellings: Sequence[str | None]
    words: np.ndarray


class Batch(NamedTuple):
    """B chains, padded at the end to T events."""

    words: Tensor  # [B, T, 4], numbered within this batch: equal numbers are the same word
    classes: Tensor  # [B, T, 4], numbered within each slot's word list
    negated: Tensor  # [B, T]
    mask: Tensor  # [B, T], false at padding
    frames: Tensor  # [B, T], the observed frames, or NO_FRAME
    spelling: Spelling
    written: Written

    @property
    def tensors(self) -> list[Tensor]:
        return [*self[:-2], *self.spelling]

    def with_each(self, change: Callable[[Tensor], Tensor]) -> "Batch":
        return Batch._make([*map(change, self[:-2]), Spelling(*map(change, self.spelling)), self.written])

    def to(self, device: torch.device) -> "Batch":
        return self.with_each(lambda tensor: tensor.to(device, non_blocking=tensor.is_pinned()))

    def for_gpu(self) -> "Batch":
        """In one of few shapes, and in memory that a GPU copies from while the host goes on."""
        return self._replace(spelling=self.spelling.padded()).with_each(Tensor.pin_memory)

    def chains(self, blanked: Tensor | None = None) -> list[list[Event]]:
        """The events again, without frames, and with `BLANK` in the slots marked in `blanked` [B, T, 4]."""
        words = np.array(self.written.spellings, object)[self.written.words]
        if blanked is not None:
            words[blanked.cpu().numpy()] = BLANK
        return [
            [
                Event(**dict(zip(SLOTS, slots, strict=True)), negated=negated)
                for slots, negated in zip(row[:length], negations, strict=False)
            ]
            for row, negations, length in zip(
                words, self.negated.tolist(), self.mask.sum(1).tolist(), strict=True
            )
        ]

    def phrases(self, blanked: Tensor | None = None) -> list[list[str]]:
        return [list(map(plain_phrase, events)) for events in self.chains(blanked)]


def plain_phrase(event: Event) -> str:
    """What a sentence encoder reads."""
    return read_out(event).lower()


def subword_tokenizer(subwords: Sequence[str]) -> Tokenizer:
    """BERT's, in lower case and with no marks added at the ends."""
    numbers = {subword: number for number, subword in enumerate(subwords)}
    tokenizer = Tokenizer(models.WordPiece(numbers, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    return tokenizer


class Speller(dict[str, list[int]]):
    """Each word's subwords by number, remembered for the words last asked for."""

    def __init__(self, subwords: Sequence[str]) -> None:
        self.tokenizer = subword_tokenizer(subwords)

    def __missing__(self, word: str) -> list[int]:
        if len(self) >= _WORDS_REMEMBERED:
            self.clear()
        self[word] = numbers = self.tokenizer.encode(word).ids
        return numbers


class Batcher:
    """Numbers events with one vocabulary."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._speller = Speller(vocabulary.subwords)
        self._classes = [
            {word_key(word): number for number, word in enumerate(words) if number > OTHER}
            for words in vocabulary.words
        ]

    def spell(self, words: Sequence[str]) -> Spelling:
        subwords = [self._speller[word_key(word)] for word in words]
        flat = np.fromiter(chain.from_iterable(subwords), np.int64)
        return Spelling(torch.from_numpy(flat), torch.from_numpy(np.fromiter(map(len, subwords), np.int64)))

    def from_numbers(
        self,
        spellings: Sequence[str | None],
        words: np.ndarray,
        negated: np.ndarray,
        mask: np.ndarray,
        frames: np.ndarray,
    ) -> Batch:
        """`words` [B, T, 4] points into `spellings`; the other arrays are [B, T]."""
        written, numbers = Written(spellings, words), {"": ABSENT, BLANK: BLANK_WORD}
        renumbered = np.array([numbers.setdefault(word_key(word or ""), len(numbers)) for word in spellings])
        words = np.where(mask[..., None], renumbered[words], ABSENT)
        classes = np.array([[known.get(key, OTHER) for key in numbers] for known in self._classes])
        classes[:, ABSENT] = ABSENT
        arrays = words, classes[LIST_OF_SLOT, words], negated & mask, mask, np.where(mask, frames, NO_FRAME)
        return Batch._make(
            [*map(torch.from_numpy, arrays), self.spell(["", "", *list(numbers)[2:]]), written]
        )

    def from_chains(self, chains: Sequence[Chain]) -> Batch:
        """Canonical events, with their frames hidden."""
        lengths = np.array([len(events) for events in chains])
        mask = np.arange(lengths.max()) < lengths[:, None]
        events = list(chain.from_iterable(chains))
        numbers: dict[str | None, int] = {None: 0}
        words = np.zeros((*mask.shape, len(SLOTS)), np.int64)
        words[mask] = [[numbers.setdefault(getattr(e, slot), len(numbers)) for slot in SLOTS] for e in events]
        negated = np.zeros_like(mask)
        negated[mask] = [event.negated for event in events]
        return self.from_numbers(list(numbers), words, negated, mask, np.full(mask.shape, NO_FRAME))
