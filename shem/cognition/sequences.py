"""Users' arrays, checked and made into batches."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from shem.errors import ShemError
from shem.segmentation.stream import MAX_VECTORS, checked_rows

MAX_WIDTH = 10_000


class Padded(NamedTuple):
    """`steps` [B, T, ...] are zero past the end of their sequence, where `mask` [B, T] is False."""

    steps: Tensor
    mask: Tensor

    @classmethod
    def of(cls, sequences: Sequence[Tensor]) -> "Padded":
        steps, lengths = pad_sequence(list(sequences), True), torch.tensor(list(map(len, sequences)))
        return cls(steps, torch.arange(steps.shape[1]) < lengths[:, None])


class One(NamedTuple):
    """Marks what is a single sequence, whatever its form."""

    sequence: Any


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    """Over the steps [B, T] in the mask, and over any further axes."""
    return (values.reshape(*mask.shape, -1).mean(-1) * mask).sum() / mask.sum().clamp(min=1)


def vectors(given: Any, name: str) -> Tensor:
    rows = checked_rows(given, name)
    if len(rows) > MAX_VECTORS or rows.shape[1] > MAX_WIDTH:
        raise ShemError(
            f"A sequence may have {MAX_VECTORS:,} steps of {MAX_WIDTH:,} numbers, "
            f"but the {name} has the shape {rows.shape}."
        )
    # Single precision would lose small changes to large values, such as those of a clock.
    return torch.tensor(np.ascontiguousarray(rows), dtype=torch.float64)


def plain(given: Any) -> Any:
    """A tensor may be on another device, hold a gradient, or be of a type that NumPy lacks."""
    if not isinstance(given, Tensor):
        return given
    return given.detach().to("cpu", torch.float32 if given.dtype == torch.bfloat16 else None).numpy()


def _depth(given: Any) -> float:
    """The axes of an array or of nested lists. Each array in a list is a sequence, whatever its axes."""
    if not isinstance(given, list | tuple):
        return np.ndim(given)
    if given and getattr(given[0], "shape", ()):
        return math.inf
    return 1 + (_depth(given[0]) if given else 0)


def several(given: Any, axes: int, checked: Callable[[Any, str], Tensor]) -> list[Tensor]:
    """From a list of sequences, or from a single one: an array with no more than `axes` axes."""
    if isinstance(given, One):
        return [checked(plain(given.sequence), "array")]
    if isinstance(given, str | bytes | dict) or not np.iterable(given):
        raise ShemError(f"Expected an array or a list of arrays, but got {type(given).__name__}.")
    given = given if hasattr(given, "ndim") else list(given)
    if _depth(given) <= axes and len(given):
        return [checked(plain(given), "array")]
    return [checked(plain(sequence), f"sequence at {number}") for number, sequence in enumerate(given)]


def crops(sequences: Sequence[Tensor], size: int, span: int) -> Iterator[Padded]:
    """Endless batches of random stretches of up to `span` steps. A longer sequence gives more of them."""
    starts = torch.tensor([max(len(sequence) - span, 0) + 1 for sequence in sequences])
    ends = starts.cumsum(0)
    total = int(ends[-1])
    while True:
        drawn = torch.randint(total, (size,)) if total > size else torch.arange(total)
        chosen = torch.searchsorted(ends, drawn, right=True)
        firsts = drawn - ends[chosen] + starts[chosen]
        pairs = zip(chosen.tolist(), firsts.tolist(), strict=True)
        yield Padded.of([sequences[number][first : first + span] for number, first in pairs])
