"""Agreement between two sets of boundaries, and what chance would give."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

LOWER_IS_BETTER = ("Hamming distance", "WindowDiff")


def matched(found: Sequence[int], human: Sequence[int], tolerance: int) -> list[int]:
    """The human boundaries that get a found one of their own. Both lists are in order.

    Pairing from the left gives the most pairs that there can be.
    """
    paired, at = [], 0
    for boundary in human:
        while at < len(found) and found[at] < boundary - tolerance:
            at += 1
        if at < len(found) and found[at] <= boundary + tolerance:
            paired.append(boundary)
            at += 1
    return paired


def tallies(found: Sequence[int], human: Sequence[int], size: int, tolerance: int) -> dict[str, np.ndarray]:
    """Each measure as a numerator and a denominator [2, units], so that any part of a story can be summed."""
    ours, theirs, hits = (
        np.bincount(np.array(units, int), minlength=size)
        for units in (found, human, matched(found, human, tolerance))
    )
    # WindowDiff's window is half the mean length of people's events.
    width = min(max(1, round(size / (len(human) + 1) / 2)), size - 1)
    lead = np.cumsum(ours - theirs)
    windows = np.zeros((2, size))
    windows[0, : size - width], windows[1, : size - width] = lead[width:] != lead[:-width], 1
    return {
        "F1": np.array([2 * hits, ours + theirs]),
        "precision": np.array([hits, ours]),
        "recall": np.array([hits, theirs]),
        "Hamming distance": np.array([ours != theirs, np.arange(size) > 0]),
        "WindowDiff": windows,
    }


def ratio(above: np.ndarray, below: np.ndarray) -> float:
    # A pair may straddle two resampled events, and leave its hit without the boundary that earned it.
    return min(1.0, float(above.sum() / max(below.sum(), 1)))


def point_biserial(marked: np.ndarray, rate: np.ndarray) -> float:
    """Zero where either side is constant, and so says nothing."""
    return (
        float(np.corrcoef(marked, rate)[0, 1]) if len(rate) and np.ptp(marked * 1) and np.ptp(rate) else 0.0
    )


def scaled_point_biserial(marked: np.ndarray, rate: np.ndarray) -> float:
    """From 0, for as many boundaries in the emptiest bins, to 1 for the fullest.

    With their number fixed, the correlation is linear in the sum of the marked bins' rates.
    """
    ordered, count = np.sort(rate), int(marked.sum())
    lowest, highest = ordered[:count].sum(), ordered[len(rate) - count :].sum()
    return float((rate @ marked - lowest) / (highest - lowest)) if highest > lowest else 0.0


def shuffles(found: Sequence[int], folds: Sequence[int], times: int, seed: int) -> Iterator[list[int]]:
    """The same events in other orders, within each fold. `folds` are edges, from 0 to the number of units."""
    draws = np.random.default_rng(seed)
    # A fold's events are measured from the unit before it, so that its first unit may start one.
    edges = [max(0, edge - 1) for edge in folds[:-1]]
    lengths = [
        np.diff([origin, *(at for at in found if start <= at < stop), stop])
        for origin, (start, stop) in zip(edges, pairwise(folds), strict=True)
    ]
    for _ in range(times):
        parts = (
            origin + np.cumsum(draws.permutation(own))[:-1]
            for origin, own in zip(edges, lengths, strict=True)
        )
        yield np.concatenate(list(parts)).tolist()
