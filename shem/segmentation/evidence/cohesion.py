"""How well the words on one side of each gap match those on the other. Entry i is the gap before unit i."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from frames.tagger import counted
from shem.corpus.batches import Speller
from shem.nn.words import shipped_subwords

_LONGEST_RUN = 40
_HAZARD = 0.1
_DOUBT = 4  # A run this long counts half.


class Bags(NamedTuple):
    """Which units have which words: `present` is sparse, [units, words]."""

    present: Any
    words: list[str]

    @classmethod
    def of(cls, units: Sequence[Sequence[str]]) -> "Bags":
        numbers: dict[str, int] = {}
        rows = [[numbers.setdefault(word, len(numbers)) for word in dict.fromkeys(unit)] for unit in units]
        return cls(counted(rows, max(1, len(numbers))), list(numbers) or [""])

    def weighted(self) -> Any:
        """A word that is everywhere in this text says little about where we are in it."""
        rarity = np.log((self.present.shape[0] + 1) / (self.present.sum(0) + 0.5))
        return self.present @ sparse.diags_array(rarity.astype(np.float32))

    def meanings(self, by_rarity: bool) -> np.ndarray:
        """A vector for each unit, less what all the units share."""
        speller, table = _subwords()
        vectors = unit_length(counted([speller[word] for word in self.words], len(table)) @ table)
        units = (self.weighted() if by_rarity else self.present) @ vectors
        units /= np.sqrt(np.linalg.norm(units, axis=1, keepdims=True)) + 1e-9
        filled = units.any(1, keepdims=True)
        return (units - units.sum(0) / max(1, int(filled.sum()))) * filled


@cache
def _subwords() -> tuple[Speller, np.ndarray]:
    names, (codes, step) = shipped_subwords()
    return Speller(names), (codes * step[:, None]).numpy()


def unit_length(rows: np.ndarray) -> np.ndarray:
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9)


def similarity(rows: Any, back: int, ahead: int) -> np.ndarray:
    """The cosine between the rows before each gap and those after it; the nearer count for more."""
    count = rows.shape[0]

    def window(offsets: range) -> Any:
        inside = [(offset, 1 - n / len(offsets)) for n, offset in enumerate(offsets) if abs(offset) < count]
        places, weights = zip(*inside or [(0, 0.0)], strict=True)
        return (
            sparse.diags_array(weights, offsets=places, shape=(count, count), format="csr", dtype=np.float32)
            @ rows
        )

    before, after = window(range(-1, -back - 1, -1)), window(range(ahead))
    lengths = np.sqrt((before * before).sum(1) * (after * after).sum(1))
    return (before * after).sum(1) / (lengths + 1e-9)


def word_gains(bags: Bags, concentration: float) -> np.ndarray:
    """[units, lengths]: how much likelier a unit's words are if its event has run for so many units."""
    count = bags.present.shape[0]
    units, words = bags.present.nonzero()
    keys = np.sort(words.astype(np.int64) * (count + _LONGEST_RUN) + units)
    words, units = np.divmod(keys, count + _LONGEST_RUN)
    expected = concentration * np.bincount(words)[words] / max(1, len(keys))
    told = np.cumsum([0, *np.bincount(units, minlength=count)])
    columns = []
    for length in range(_LONGEST_RUN):
        repeats = np.arange(len(keys)) - np.searchsorted(keys, keys - length)
        size = told[units] - told[np.maximum(units - length, 0)]
        gain = np.log1p(repeats / expected) - np.log1p(size / concentration)
        columns.append(np.bincount(units, gain, count))
    return np.stack(columns, axis=1)


def meaning_gains(meanings: np.ndarray, sharpness: float) -> np.ndarray:
    """As `word_gains`, from how well a unit's vector points the way of its event's so far."""
    rows = unit_length(meanings)
    run, columns = np.zeros_like(rows), [np.zeros(len(rows))]
    for length in range(1, _LONGEST_RUN):
        run[length:] += rows[:-length]
        columns.append((rows * run).sum(1) / (length + _DOUBT))
    return sharpness * np.stack(columns, axis=1)


def change_odds(log_gains: np.ndarray) -> np.ndarray:
    """The log-odds of a boundary, over all segmentations, if each event draws on words of its own.

    Unlike a window, this suits short events and long ones at once.
    """
    gains = np.exp(np.clip(log_gains, -30, 30))
    count = len(gains)
    forward, backward = np.zeros_like(gains), np.ones_like(gains)
    forward[0, 0] = 1

    def aged(runs: np.ndarray) -> np.ndarray:
        # The last length stands for all longer ones.
        return np.concatenate([[0], runs[:-2], [runs[-2] + runs[-1]]])

    for unit in range(1, count):
        step = aged(forward[unit - 1]) * (1 - _HAZARD)
        step[0] = _HAZARD
        step *= gains[unit]
        forward[unit] = step / step.sum()
    for unit in range(count - 1, 0, -1):
        later = backward[unit] * gains[unit]
        step = (1 - _HAZARD) * np.append(later[1:], later[-1]) + _HAZARD * later[0]
        backward[unit - 1] = step / step.sum()
    both = forward * backward
    odds = np.log(both[:, 0] + 1e-300) - np.log(both[:, 1:].sum(1) + 1e-300) - np.log(_HAZARD)
    return np.clip(odds, -6, 6)
