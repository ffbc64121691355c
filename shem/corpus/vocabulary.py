"""The words and frames that a model knows by number.

Any word can be read, through its subwords, and copied. These lists hold the words that can also
be generated from nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

import frames
from shem.corpus.cache import CorpusCache
from shem.events import BLANK, word_key

VERB, SUBJECT, OBJECT, MODIFIER = range(4)
ABSENT, OTHER = range(2)
"""The first two classes of every word list: an empty slot, and any word that the list lacks."""

LIST_OF_SLOT = (0, 1, 1, 2)
"""Subjects and objects share a list."""

_MIN_COUNT = 3


@dataclass(frozen=True)
class Vocabulary:
    """Plain lists, stored as JSON.

    `words` has the verbs, the participants and the modifiers, each in its commonest spelling after
    the two reserved classes. `counts` says how often each class filled each slot. `projection`
    pairs each frame with the abstract frames above it, by number.
    """

    words: list[list[str]]
    counts: list[list[int]]
    frames: list[str]
    abstract_frames: list[str]
    projection: list[list[int]]
    subwords: list[str]

    def listed(self, slot: int) -> list[str]:
        """A slot's real words, commonest first."""
        return self.words[LIST_OF_SLOT[slot]][OTHER + 1 :]


def _commonest(cache: CorpusCache, slots: Sequence[int], size: int) -> tuple[list[str], np.ndarray]:
    """Up to `size` words for these slots after the reserved classes, and their counts by slot."""
    counts = cache.counts[:, slots]
    totals = counts.sum(1)
    # Several spellings can share a key, so look well past the first `size`.
    leading = np.argsort(-totals, kind="stable")[: 4 * size]
    absent = np.zeros(len(slots), int)
    merged: dict[str, tuple[str, np.ndarray]] = {}
    for spelling, count in zip(cache.spellings.take(leading).to_pylist(), counts[leading], strict=True):
        if spelling is None:
            absent = count
        elif spelling != BLANK:
            first, so_far = merged.get(word_key(spelling), (spelling, np.zeros_like(count)))
            merged[word_key(spelling)] = first, so_far + count
    frequent = [entry for entry in merged.values() if entry[1].sum() >= _MIN_COUNT]
    kept = sorted(frequent, key=lambda entry: -entry[1].sum())[:size]
    other = counts.sum(0) - absent - sum(count for _, count in kept)
    return ["", "", *(word for word, _ in kept)], np.stack([absent, other, *(count for _, count in kept)])


def build_vocabulary(
    cache: CorpusCache, sizes: tuple[int, int, int], relation: str, subwords: list[str]
) -> Vocabulary:
    """The training split's commonest words, with FrameNet's verb frames and any of the corpus's own."""
    slot_groups = ([VERB], [SUBJECT, OBJECT], [MODIFIER])
    lists = [_commonest(cache, slots, size) for slots, size in zip(slot_groups, sizes, strict=True)]
    base = sorted({*frames.verb_frames(), *cache.frames})
    above = [frames.project(frame, relation) for frame in base]
    abstract = {frame: number for number, frame in enumerate(sorted(set().union(*above)))}
    return Vocabulary(
        words=[words for words, _ in lists],
        counts=[column for _, counts in lists for column in counts.T.tolist()],
        frames=base,
        abstract_frames=list(abstract),
        projection=[[row, abstract[frame]] for row, projected in enumerate(above) for frame in projected],
        subwords=subwords,
    )
