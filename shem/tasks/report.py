"""What a benchmark returns, and the statistics behind it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

_RESAMPLES = 1000
# Batching moves a float32 score in its last digits, which must not break a tie.
_TIE = 1e-4


@dataclass(frozen=True)
class Figure:
    """A value with its 95% bootstrap interval."""

    system: str
    metric: str
    value: float
    low: float
    high: float
    higher_is_better: bool = True


@dataclass(frozen=True)
class Report:
    """One benchmark on one set of items. `predictions` has a record for each item."""

    name: str
    data: str
    figures: list[Figure]
    predictions: list[dict[str, Any]] = field(repr=False)
    notes: list[str] = field(default_factory=list)
    seconds: dict[str, float] = field(default_factory=dict)

    @property
    def items(self) -> int:
        return len(self.predictions)

    def value(self, system: str, metric: str) -> float:
        return {(figure.system, figure.metric): figure.value for figure in self.figures}[system, metric]


def bootstrap(statistic: Callable[..., Any], *columns: ArrayLike) -> tuple[float, float, float]:
    """The statistic and its interval, from resampling the rows, which are documents or items."""
    arrays = [np.asarray(column, float) for column in columns]
    draws = np.random.default_rng(0)
    rows = (draws.integers(len(arrays[0]), size=len(arrays[0])) for _ in range(_RESAMPLES))
    low, high = np.percentile([statistic(*(array[row] for array in arrays)) for row in rows], [2.5, 97.5])
    return float(statistic(*arrays)), float(low), float(high)


def percentage(system: str, metric: str, hits: ArrayLike, totals: ArrayLike | None = None) -> Figure:
    totals = np.ones_like(hits) if totals is None else totals
    value, low, high = bootstrap(lambda a, b: 100 * a.sum() / max(b.sum(), 1), hits, totals)
    if low == high and value in (0, 100):
        # Resampling sees no doubt where every item agrees, so the binomial's exact bound stands in.
        doubt = 100 * (1 - 0.025 ** (1 / max(int(np.count_nonzero(totals)), 1)))
        low, high = (0, doubt) if value == 0 else (100 - doubt, 100)
    return Figure(system, metric, value, low, high)


def perplexity(system: str, metric: str, log_probabilities: ArrayLike, tokens: ArrayLike) -> Figure:
    figures = bootstrap(lambda a, b: np.exp(-a.sum() / b.sum()), log_probabilities, tokens)
    return Figure(system, metric, *figures, higher_is_better=False)


def credit(scores: Sequence[float]) -> float:
    """What the right answer, which comes first, earns: one, or its share of a tie for the top."""
    best = np.asarray(scores) >= max(scores) - _TIE
    return float(best[0] / best.sum())
