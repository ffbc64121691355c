"""Word vectors: a fixed part built from subwords, and a learned part for each listed word."""

import math
from importlib.resources import files
from itertools import accumulate
from typing import NamedTuple

import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn import functional

from shem.corpus.batches import Batcher, Spelling
from shem.corpus.vocabulary import LIST_OF_SLOT, Vocabulary
from shem.nn.word_lists import Choices, WordList

_LEARNED_WIDTH = 64
# A word's row gets few updates, so each is made to count for more.
_LEARNED_SCALE = 8.0


class Subwords(NamedTuple):
    """Pretrained vectors in eight bits: subword n's is `codes[n] * step[n]`."""

    codes: Tensor
    step: Tensor


def shipped_subwords() -> tuple[list[str], Subwords]:
    """The table that scripts/build/subwords.py makes."""
    data = files("shem.nn") / "data"
    names = (data / "subwords.txt").read_text(encoding="utf-8").rstrip("\n").split("\n")
    return names, Subwords(**safetensors.torch.load((data / "subwords.safetensors").read_bytes()))


class WordVectors(nn.Module):
    codes: Tensor
    step: Tensor
    listed: Tensor
    list_starts: Tensor

    def __init__(self, vocabulary: Vocabulary, subwords: Subwords, output_width: int) -> None:
        super().__init__()
        self.register_buffer("codes", subwords.codes)
        self.register_buffer("step", subwords.step)
        self.pretrained_width = subwords.codes.shape[1]
        self.width = self.pretrained_width + _LEARNED_WIDTH
        words = [word for words in vocabulary.words for word in words]
        starts = [0, *accumulate(map(len, vocabulary.words))]
        self.register_buffer("listed", self.pretrained(Batcher(vocabulary).spell(words)), persistent=False)
        self.register_buffer("list_starts", torch.tensor([starts[n] for n in LIST_OF_SLOT]), persistent=False)
        self.learned = nn.Embedding(len(words), _LEARNED_WIDTH)
        nn.init.normal_(self.learned.weight, std=0.3 / _LEARNED_SCALE)
        self.lists = [WordList(counts, self.width, output_width) for counts in vocabulary.counts]
        self.outputs = nn.ModuleList(self.lists)

    def pretrained(self, spelling: Spelling) -> Tensor:
        """Each word's subwords summed to unit length; zero for a word with none."""
        vectors = self.codes[spelling.subwords] * self.step[spelling.subwords, None]
        owners = torch.repeat_interleave(spelling.lengths, output_size=len(vectors))
        sums = vectors.new_zeros(len(spelling.lengths), self.pretrained_width).index_add_(0, owners, vectors)
        return functional.normalize(sums, dim=-1)

    def spelling_log_probability(self, spelling: Spelling) -> Tensor:
        """The price of writing each word out: uniform subwords, and even odds of stopping after each."""
        return -spelling.lengths * math.log(2 * len(self.codes))

    def look_up(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """The pretrained and learned parts of listed words, by their classes plus `list_starts`.

        Each call costs a gradient as large as the table, so all slots are looked up together. The pretrained
        part of `OTHER` is zero: unlisted words are generated as one class, so they share its vector.
        """
        return functional.embedding(rows, self.listed), self.learned(rows)

    def forward(self, pretrained: Tensor, learned: Tensor) -> Tensor:
        """Both parts joined, with entries of about unit size."""
        return torch.cat([pretrained * self.pretrained_width**0.5, learned * _LEARNED_SCALE], dim=-1)

    def choices(self, noise: torch.Generator | None = None) -> list[Choices]:
        """Each slot's whole list, or with `noise` a shortlist."""
        drawn = [words.classes(noise) for words in self.lists]
        rows = torch.cat(
            [classes + start for (classes, _), start in zip(drawn, self.list_starts, strict=True)]
        )
        vectors = self(*self.look_up(rows)).split([len(classes) for classes, _ in drawn])
        return [
            Choices(classes, words.output(own), bias)
            for words, own, (classes, bias) in zip(self.lists, vectors, drawn, strict=True)
        ]
