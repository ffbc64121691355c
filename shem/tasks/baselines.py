"""What a model has to beat: shared words, verb counts and general sentence encoders."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from shem.corpus.cache import CorpusCache
from shem.corpus.storage import Corpus
from shem.corpus.vocabulary import VERB
from shem.events import SLOTS, Chain, word_key
from shem.nn.backbone import loading
from shem.tasks.readers.cloze import ClozeItem

if TYPE_CHECKING:
    from sentence_transformers import SentenceTransformer

GENERAL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_SMOOTHING_STRENGTHS = (1, 3, 10, 30, 100, 300, 1000, 3000)


def words_of(events: Chain) -> set[str]:
    return {
        word_key(word) for event in events for slot in SLOTS for word in (getattr(event, slot) or "").split()
    }


def shared_word_scores(items: Sequence[ClozeItem]) -> list[list[float]]:
    """The words that each candidate shares with its context, weighted by their rarity."""
    candidates = [[words_of(events) for events in item.candidates] for item in items]
    counts = Counter(word for offered in candidates for words in offered for word in words)
    total = sum(map(len, candidates))
    contexts = (words_of(item.context) for item in items)
    return [
        [math.fsum(math.log(total / counts[word]) for word in words & context) for words in offered]
        for context, offered in zip(contexts, candidates, strict=True)
    ]


@cache
def _sentence_encoder(name: str) -> "SentenceTransformer":
    from sentence_transformers import SentenceTransformer

    with loading(name, "To do without a baseline, pass --encoder none."):
        return SentenceTransformer(name)


def sentence_vectors(encoder: str, texts: Sequence[str]) -> np.ndarray:
    """A unit row for each text. Equal texts get equal rows."""
    rows = {text: row for row, text in enumerate(dict.fromkeys(texts))}
    vectors = _sentence_encoder(encoder).encode(list(rows), batch_size=128, normalize_embeddings=True)
    return np.asarray(vectors)[[rows[text] for text in texts]]


class VerbBigrams:
    """p(verb | the verb before) · p(the verb after | verb), counted on a corpus's training split.

    Each row is smoothed towards the verbs' frequencies, as strongly as suits the validation split.
    """

    def __init__(self, corpus: Corpus) -> None:
        cached = CorpusCache(corpus)
        self._words = np.flatnonzero(cached.counts[:, VERB])
        self._verbs: list[str] = cached.spellings.take(self._words).to_pylist()
        self._numbers = {verb: number for number, verb in enumerate(self._verbs)}
        self._frequency = cached.counts[self._words, VERB] / cached.counts[:, VERB].sum()
        before, after = self._pairs(*cached.split("train"))
        self._counts = sparse.csr_array(
            (np.ones(len(before)), (before, after)), shape=(len(self._verbs),) * 2
        )
        self._by_follower = self._counts.T.tocsr()
        self._totals = self._counts.sum(1)
        before, after = self._pairs(*cached.split("validation"))
        seen = self._counts[before, after] if len(before) else np.zeros(0)
        self._strength = max(
            _SMOOTHING_STRENGTHS, key=lambda s: np.log(self._smoothed(seen, before, after, s)).sum()
        )

    def _pairs(self, events: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        words = events["words"][:, VERB]
        known = np.isin(words, self._words)
        usable = known[:-1] & known[1:]
        usable[offsets[1:-1] - 1] = False
        numbers = np.searchsorted(self._words, words)
        return numbers[:-1][usable], numbers[1:][usable]

    def _smoothed(
        self, seen: np.ndarray, before: np.ndarray | int, after: np.ndarray | int, strength: float
    ) -> np.ndarray:
        return (seen + strength * self._frequency[after]) / (self._totals[before] + strength)

    def likeliest(self, before: str | None, after: str | None, k: int) -> list[str]:
        every, scores = np.arange(len(self._verbs)), self._frequency
        if (row := self._numbers.get(before or "")) is not None:
            scores = self._smoothed(self._counts[[row]].toarray()[0], row, every, self._strength)
        if (column := self._numbers.get(after or "")) is not None:
            scores = scores * self._smoothed(
                self._by_follower[[column]].toarray()[0], every, column, self._strength
            )
        return [self._verbs[number] for number in np.argsort(-scores, kind="stable")[:k]]
