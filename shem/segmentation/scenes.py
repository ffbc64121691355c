"""A text as a row of vectors."""

from collections.abc import Callable, Iterable

import numpy as np

from shem.events import Event
from shem.segmentation.stream import Stream


def text_scenes(
    stream: Stream, embed: Callable[[list[list[Event]]], Iterable[np.ndarray]]
) -> tuple[np.ndarray, np.ndarray]:
    """The units that have events, and for each the mean of their vectors at unit length."""
    chains = [unit for unit in stream.events if unit]
    sums = [rows.sum(0) for rows in embed(chains)] if chains else []
    units = np.flatnonzero(list(map(len, stream.events)))
    return units, np.array([row / np.linalg.norm(row) for row in sums])
