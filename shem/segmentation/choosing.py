"""Turns a signal into boundaries. Asking for more never moves those that fewer would give."""

import heapq
import math
from collections.abc import Iterator, Sequence
from itertools import islice
from numbers import Integral

import numpy as np
from scipy.special import logit

from shem.errors import ShemError, unknown_name
from shem.segmentation.method import Signal

GRANULARITIES = {"coarse": 0.4, "medium": 1, "fine": 2}
# Evidence spreads over neighbouring gaps, and people seldom mark an event of one sentence. So a gap loses
# log-odds for each boundary within reach. These were chosen on the development stories.
_REACH, _SHORTFALL, _CROWDING = 6, 0.9, 2.5


def ranked(strengths: np.ndarray, first: Sequence[int] = ()) -> Iterator[int]:
    """Every gap, the best first, except that those in `first` lead."""
    odds, leading = logit(strengths.clip(1e-9, 1 - 1e-9)).tolist(), set(first)
    taken = bytearray(len(odds) + 1)
    taken[0] = taken[-1] = 1

    def entry(at: int) -> tuple[bool, float, int]:
        before = at - max(taken.rfind(1, max(0, at - _REACH), at), at - _REACH) - _SHORTFALL
        after = max(taken.find(1, at, at + _REACH) - at, 0) or _REACH
        room = 1 / (1 / before + 1 / (after - _SHORTFALL))
        return at not in leading, -odds[at] - _CROWDING * math.log(room), at

    waiting = sorted(map(entry, range(1, len(odds))))
    while waiting:
        stored = heapq.heappop(waiting)
        if (current := entry(stored[-1])) == stored:
            taken[stored[-1]] = 1
            yield stored[-1]
        else:
            heapq.heappush(waiting, current)


def peaks(strengths: np.ndarray) -> np.ndarray:
    """The units, but for the first, that stand above the one before and no lower than the next."""
    padded = np.r_[0, strengths[1:], 0]
    return 1 + np.flatnonzero((padded[1:-1] > padded[:-2]) & (padded[1:-1] >= padded[2:]))


def natural_count(signal: Signal) -> int:
    if signal.boundaries is not None:
        return len({int(at) for at in signal.boundaries} - {0})
    return int((signal.strengths[peaks(signal.strengths)] >= signal.threshold).sum())


def check_request(granularity: str | None, count: int | None) -> None:
    if granularity is not None and granularity not in GRANULARITIES:
        raise ShemError(unknown_name("granularity", str(granularity), GRANULARITIES))
    if count is not None and (isinstance(count, bool) or not isinstance(count, Integral) or count < 0):
        raise ShemError(f"count is a number of boundaries, from 0 up, but is {count!r}.")
    if granularity and count is not None:
        raise ShemError("Ask for a granularity or a count, not both.")


def choose(signal: Signal, granularity: str | None = None, count: int | None = None) -> list[int]:
    """The units that start an event, in order, without the first."""
    if count is None:
        count = math.ceil(GRANULARITIES[granularity or "medium"] * natural_count(signal))
    order = ranked(signal.strengths, () if signal.boundaries is None else signal.boundaries)
    return sorted(islice(order, min(count, len(signal.strengths))))
