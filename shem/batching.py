"""Groups a stream, so that work is done on many items at once in bounded memory."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")


def batches(items: Iterable[Item], size: Callable[[Item], int], budget: int) -> Iterator[list[Item]]:
    """Neighbouring items, until their sizes reach the budget."""
    batch, total = [], 0
    for item in items:
        batch.append(item)
        if (total := total + size(item)) >= budget:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
