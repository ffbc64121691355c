"""The words and frames that a model knows by number.

Any word can be read, through its subwords, and copied. These lists hold the words that can also
be generated from nothing.
"""

import random
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

import frames
from shem.corpus.cache import CorpusCache
from shem.events import BLANK, word_key

VERB, SUBJECT, OBJECT, MODIFIER = range(4)
ABSENT, OTHER = range(2)
"""The first two classes of every word list: an empty slot, and any word that the list lacks."""

LIST_OF_SLOT = (0, 1, 1, 2)
"""Subjects and objects share a list."""

_SLOTS_OF_LIST = ([VERB], [SUBJECT, OBJECT], [MODIFIER])
_MIN_COUNT = 3


class Sizes(NamedTuple):
    """The most that each list may hold."""

    verbs: int
    participants: int
    modifiers: int
    frames: int | None


class Links(NamedTuple):
    relation: str
    shuffle_seed: int | None = None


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
    order = cache.remembered(
        f"commonest-{slots[0]}", lambda: np.argsort(-cache.counts[:, slots].sum(1), kind="stable")
    )
    # Several spellings can share a key, so look well past the first `size`.
    leading = np.array(order[: 4 * size])
    counts = cache.counts[leading][:, slots]
    absent = np.zeros(len(slots), int)
    merged: dict[str, tuple[str, np.ndarray]] = {}
    for spelling, count in zip(cache.spellings.take(leading).to_pylist(), counts, strict=True):
        if spelling is None:
            absent = count
        elif spelling != BLANK:
            first, so_far = merged.get(word_key(spelling), (spelling, np.zeros_like(count)))
            merged[word_key(spelling)] = first, so_far + count
    frequent = [entry for entry in merged.values() if entry[1].sum() >= _MIN_COUNT]
    kept = sorted(frequent, key=lambda entry: -entry[1].sum())[:size]
    other = len(cache.split("train")[0]) - absent - sum(count for _, count in kept)
    return ["", "", *(word for word, _ in kept)], np.stack([absent, other, *(count for _, count in kept)])


def _projected(base: list[str], relation: str, shuffle_seed: int | None) -> list[tuple[str, ...]]:
    """With a seed each frame takes the links of another, so that only their meaning is lost."""
    donors = base if shuffle_seed is None else random.Random(shuffle_seed).sample(base, len(base))
    return [
        tuple(dict.fromkeys(frame if above == donor else above for above in frames.project(donor, relation)))
        for frame, donor in zip(base, donors, strict=True)
    ]


def _most_used(names: Iterable[str], uses: Mapping[str, int], limit: int | None) -> list[str]:
    return sorted(sorted(set(names), key=lambda name: (-uses.get(name, 0), name))[:limit])


def _links(above: list[tuple[str, ...]], abstract: list[str], first_row: int = 0) -> list[list[int]]:
    numbers = {frame: number for number, frame in enumerate(abstract)}
    return [
        [row, numbers[f]] for row, projected in enumerate(above, first_row) for f in projected if f in numbers
    ]


def build_vocabulary(cache: CorpusCache, wanted: Sizes, links: Links, subwords: list[str]) -> Vocabulary:
    """The training split's commonest words, with FrameNet's verb frames and any of the corpus's own."""
    lists = [_commonest(cache, slots, size) for slots, size in zip(_SLOTS_OF_LIST, wanted[:3], strict=True)]
    uses = cache.frame_counts()
    base = _most_used([*frames.verb_frames(), *cache.frames], uses, wanted.frames)
    above, abstract_uses = _projected(base, *links), Counter[str]()
    for frame, projected in zip(base, above, strict=True):
        abstract_uses.update(dict.fromkeys(projected, uses.get(frame, 0)))
    abstract = _most_used(abstract_uses, abstract_uses, wanted.frames)
    return Vocabulary(
        words=[words for words, _ in lists],
        counts=[column for _, counts in lists for column in counts.T.tolist()],
        frames=base,
        abstract_frames=abstract,
        projection=_links(above, abstract),
        subwords=subwords,
    )


def extended(known: Vocabulary, found: Vocabulary, relation: str) -> Vocabulary:
    """`known` with the new words and frames of `found` at its lists' ends. Both count equally."""
    words, counts = [], []
    for listed, others, slots in zip(known.words, found.words, _SLOTS_OF_LIST, strict=True):
        numbers = {word_key(word): number for number, word in enumerate(listed) if number > OTHER}
        new = [word for word in others[OTHER + 1 :] if word_key(word) not in numbers]
        numbers |= {word_key(word): number for number, word in enumerate(new, len(listed))}
        places = [ABSENT, OTHER, *(numbers[word_key(word)] for word in others[OTHER + 1 :])]
        words.append(listed + new)
        for slot in slots:
            mixed = np.pad(known.counts[slot], (0, len(new))) / 2
            mixed[places] += np.array(found.counts[slot]) * mixed.sum() / sum(found.counts[slot])
            counts.append(mixed.round().astype(int).tolist())
    new_frames = sorted(set(found.frames) - set(known.frames))
    above = _projected(new_frames, relation, None)
    abstract = known.abstract_frames + sorted(set().union(*above) - set(known.abstract_frames))
    projection = known.projection + _links(above, abstract, len(known.frames))
    return Vocabulary(words, counts, known.frames + new_frames, abstract, projection, known.subwords)
