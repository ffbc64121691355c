"""Random choices that need no state, so that they take no memory and any step can come first."""

import math

import numpy as np

_ROUNDS = 4


def _mixed(numbers: np.ndarray, key: int) -> np.ndarray:
    """SplitMix64."""
    bits = (numbers.astype(np.uint64) + np.uint64(key)) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return (bits >> np.uint64(11)).astype(np.int64)


def is_observed(events: np.ndarray, seed: int, share: float) -> np.ndarray:
    """Whether each event's frame is shown, which is the same in every epoch."""
    return _mixed(events, seed << 32) / 2**53 < share


def shuffled(places: np.ndarray, size: int, *seed: int) -> np.ndarray:
    """What a random order of `range(size)` has at these places.

    A Feistel network permutes a square that holds the range, and is applied again to what falls outside it.
    """
    keys = np.random.SeedSequence(seed).generate_state(_ROUNDS, np.uint64).tolist()
    side, found, pending = math.isqrt(size) + 1, places.copy(), np.arange(len(places))
    while len(pending):
        high, low = np.divmod(found[pending], side)
        for key in keys:
            high, low = low, (high + _mixed(low, key)) % side
        found[pending] = high * side + low
        pending = pending[found[pending] >= size]
    return found
