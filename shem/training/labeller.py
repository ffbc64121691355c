"""Keeps a model's frames meaningful while it is fine-tuned on a corpus that lacks them."""

from copy import deepcopy

import torch
from torch import Tensor, nn

from shem.corpus.batches import Batch
from shem.corpus.cache import NO_FRAME, CorpusCache
from shem.corpus.vocabulary import VERB, Vocabulary
from shem.events import word_key
from shem.nn.presets.paper import PaperNetwork
from shem.nn.presets.ssdvae import Ssdvae


class Labeller(nn.Module):
    """The starting model, which gives its own frames to the verbs that never have one in the corpus.

    With nothing observed, the posterior falls to the prior within a few hundred steps.
    """

    unframed: Tensor

    def __init__(self, network: Ssdvae | PaperNetwork, vocabulary: Vocabulary, cache: CorpusCache) -> None:
        super().__init__()
        self.network = deepcopy(network).eval().requires_grad_(False)
        framed = set(map(word_key, cache.framed_verbs()))
        marks = [word_key(verb) not in framed for verb in vocabulary.words[VERB]]
        self.register_buffer("unframed", torch.tensor(marks), persistent=False)

    @torch.no_grad()
    def forward(self, batch: Batch) -> Batch:
        wanting = batch.mask & (batch.frames == NO_FRAME) & self.unframed[batch.classes[..., VERB]]
        return batch._replace(frames=self.network.infer(batch).frames.where(wanting, batch.frames))
