"""The evidence for a boundary before each unit, by name."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.ndimage import uniform_filter1d

from shem.segmentation.evidence.cohesion import Bags, change_odds, meaning_gains, similarity, word_gains
from shem.segmentation.evidence.parsed import Parsed
from shem.segmentation.evidence.ratings import absences, derive_ratings
from shem.segmentation.method import standard_scores
from shem.segmentation.stream import DIMENSIONS

_WINDOWS = (1, 1), (5, 1), (1, 5), (3, 3), (6, 6), (12, 12)
_CONCENTRATIONS = ("words", 200), ("words", 800), ("cast", 10), ("present", 3), ("present", 20)
_SHARPNESSES = ("meaning", 20), ("gist", 6), ("gist", 15)
_RECENT = 8
# Whether a word is new, and whether it is the last of its kind for a while.
_TURNOVER = {"enter": (True, False), "stay": (False, False), "leave": (False, True), "pass": (True, True)}


def _cohesion(units: Sequence[Parsed]) -> Iterator[tuple[str, np.ndarray]]:
    """The cast is all who are named or present. The gist, unlike the meaning, heeds frequent names too."""
    bags = {
        "words": Bags.of([unit.terms for unit in units]),
        "cast": Bags.of([unit.names + unit.people for unit in units]),
        "present": Bags.of([[*unit.people, unit.agent or ""] for unit in units]),
    }
    meanings = {
        name: bags["words"].meanings(by_rarity) for name, by_rarity in [("meaning", True), ("gist", False)]
    }
    for kind, rows in (meanings | {kind: bag.weighted() for kind, bag in bags.items()}).items():
        for back, ahead in _WINDOWS:
            cosines = similarity(rows, back, ahead)
            yield f"{kind} {back} {ahead}", standard_scores(cosines)
            if back == ahead > 1:
                around = uniform_filter1d(cosines, 2 * back + 1)
                yield f"{kind} {back} dip", standard_scores(cosines - around)
    for kind, concentration in _CONCENTRATIONS:
        yield f"change of {kind} {concentration}", change_odds(word_gains(bags[kind], concentration)) / 2
    for kind, sharpness in _SHARPNESSES:
        yield f"change of {kind} {sharpness}", change_odds(meaning_gains(meanings[kind], sharpness)) / 2


def _turnover(units: Sequence[Parsed]) -> Iterator[tuple[str, np.ndarray]]:
    """Who and what enters at a unit, and is gone after it."""
    for kind in "people", "nouns", "places":
        mentions = [getattr(unit, kind) for unit in units]
        since, until = absences(mentions), reversed(list(absences(mentions[::-1])))
        pairs = [list(zip(*gaps, strict=True)) for gaps in zip(since, until, strict=True)]
        for name, (new, last) in _TURNOVER.items():
            counts = [sum((a > _RECENT, b > _RECENT) == (new, last) for a, b in unit) for unit in pairs]
            yield f"{kind} {name}", np.log1p(counts)


def measures(units: Sequence[Parsed]) -> dict[str, np.ndarray]:
    """Numbers. Those about one unit are given for its neighbours too."""
    own = dict(_turnover(units)) | dict(zip(DIMENSIONS, derive_ratings(units).T * 1.0, strict=True))
    own["length"] = standard_scores(np.log1p([len(unit.terms) for unit in units])) / 2
    found = dict(_cohesion(units)) | own
    for name, values in own.items():
        found[f"before: {name}"], found[f"after: {name}"] = np.r_[0, values[:-1]], np.r_[values[1:], 0]
    found["second unit"], found["last unit"] = np.arange(len(units)) == [[1], [len(units) - 1]]
    return found


def _around(marks: Sequence[Sequence[str]], at: int, offset: int) -> Sequence[str]:
    return marks[at + offset] if 0 <= at + offset < len(marks) else ()


def cues(units: Sequence[Parsed]) -> Iterator[list[str]]:
    """Those of each unit and of its two neighbours."""
    own = [unit.cues for unit in units]
    for at, marks in enumerate(own):
        before, after = _around(own, at, -1), _around(own, at, 1)
        yield [*marks, *(f"before: {cue}" for cue in before), *(f"after: {cue}" for cue in after)]


def wording(units: Sequence[Parsed]) -> Iterator[list[str]]:
    """That of each unit, and how the one before it opens."""
    own = [unit.wording for unit in units]
    for at, marks in enumerate(own):
        yield [*marks, *(f"before: {mark}" for mark in _around(own, at, -1) if not mark.startswith("has "))]
