"""The six situational discontinuities, derived by rule. Each is about the gap before its unit."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from shem.segmentation.evidence.parsed import Parsed
from shem.segmentation.stream import DIMENSIONS

_ANAPHORS = {"he", "she", "they", "you"}
_RECENT = 5


def absences(mentions: Iterable[Iterable[str]]) -> Iterator[list[float]]:
    """For each unit, how many units ago each of its words last came; infinity if it never did."""
    last: dict[str, int] = {}
    for unit, words in enumerate(mentions):
        distinct = dict.fromkeys(words, unit)
        yield [unit - last.get(word, -np.inf) for word in distinct]
        last |= distinct


def _takeovers(units: Sequence[Parsed]) -> Iterator[bool]:
    """Whether someone acts who has not lately. Those who take turns in a talk are one group."""
    actors = [[] if unit.agent in (None, *_ANAPHORS) else [str(unit.agent)] for unit in units]
    return (any(gap > _RECENT for gap in gaps) for gaps in absences(actors))


def derive_ratings(units: Sequence[Parsed]) -> np.ndarray:
    """[units, 6], in the order of `DIMENSIONS`."""
    people, places = absences(unit.people for unit in units), absences(unit.places for unit in units)
    terms = absences(unit.terms for unit in units)
    rows = []
    for unit, met, takes_over, visited, used in zip(
        units, people, _takeovers(units), places, terms, strict=True
    ):
        cues = set(unit.cues)
        unheralded = (
            len(used) > 1 and min(used) > _RECENT and bool({"subject a person", "subject a thing"} & cues)
        )
        rows.append(
            (
                np.inf in met,
                takes_over,
                any(gap > _RECENT for gap in visited),
                bool({"early time noun", "early time adverb", "late time noun"} & cues),
                bool({"intention", "purpose"} & cues),
                "surprise" in cues or unheralded,
            )
        )
    ratings = np.array(rows, bool).reshape(-1, len(DIMENSIONS))
    ratings[:1] = False
    return ratings
