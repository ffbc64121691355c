"""Event boundaries beside people's, with baselines and a permutation null."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np

from shem.errors import ShemError
from shem.files.reading import StrPath
from shem.segmentation import FittedMethod, Method, Segmentation, Signal, Stream
from shem.segmentation.choosing import check_request, choose
from shem.segmentation.evidence.cohesion import Bags, similarity
from shem.segmentation.method import relative_signal
from shem.segmentation.plotting import save_plot
from shem.segmentation.registry import method_for
from shem.segmentation.segmenting import given_stream, signal_of
from shem.segmentation.stream import as_stream as as_stream
from shem.segmentation.video import with_frames
from shem.tasks.boundaries import metrics
from shem.tasks.readers.boundaries import Human
from shem.tasks.report import Figure, Report, bootstrap

PERMUTATIONS = 1000
_BASELINE_WINDOW = 3


@dataclass(frozen=True, kw_only=True)
class NullFigure(Figure):
    """With the mean and the middle 95% of its null, and the share of the null that does as well."""

    null: float
    null_low: float
    null_high: float
    p: float


@dataclass(frozen=True, kw_only=True)
class BoundaryReport(Report):
    """Its items are the gaps between units."""

    found: Segmentation = field(repr=False)
    human: Human = field(repr=False)

    def plot(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Draw the signal, the method's boundaries and people's."""
        found, people = self.found, (self.human.boundaries, self.human.agreement)
        save_plot(
            path,
            found.signal.strengths,
            found.boundaries,
            found.times,
            found.method,
            *people,
            overwrite=overwrite,
        )


def _press_rate(human: Human, stream: Stream) -> tuple[np.ndarray, np.ndarray]:
    """People's marks in each bin, and each gap's bin. Bins are seconds for timed presses, and else gaps."""
    if human.presses is not None and stream.times is not None:
        origin = np.floor(stream.times.min())
        size = int(stream.times.max() - origin) + 1
        rate = np.histogram(human.presses - origin, size, (0, size))[0]
        return rate.astype(float), (stream.times[:, 0] - origin).astype(int)
    units = np.arange(len(stream))
    rate = np.isin(units, human.boundaries) * 1.0 if human.agreement is None else human.agreement
    return rate[1:], units - 1


def compare(
    system: str,
    found: Sequence[int],
    human: Human,
    stream: Stream,
    tolerance: int = 1,
    folds: Sequence[int] | None = None,
    seed: int = 0,
) -> list[Figure]:
    """Every measure for one system's boundaries. Intervals resample people's events, or else the bins."""
    size, (rate, bins) = len(stream), _press_rate(human, stream)
    correlations = {"point-biserial r": metrics.point_biserial}
    if human.agreement is not None:
        correlations["scaled point-biserial"] = metrics.scaled_point_biserial

    def columns(units: Sequence[int]) -> dict[str, Any]:
        by_unit = metrics.tallies(units, human.boundaries, size, tolerance)
        marked = np.bincount(bins[list(units)], minlength=len(rate)).clip(max=1)
        by_event = {
            name: np.add.reduceat(pair, [0, *human.boundaries], axis=1) for name, pair in by_unit.items()
        }
        return by_event | dict.fromkeys(correlations, (marked, rate))

    def values(units: Sequence[int]) -> list[float]:
        return [correlations.get(name, metrics.ratio)(*pair) for name, pair in columns(units).items()]

    nulls = np.array(list(map(values, metrics.shuffles(found, folds or [0, size], PERMUTATIONS, seed))))
    figures: list[Figure] = []
    for (name, pair), null in zip(columns(found).items(), nulls.T, strict=True):
        value, low, high = bootstrap(correlations.get(name, metrics.ratio), *pair)
        higher = name not in metrics.LOWER_IS_BETTER
        as_good = (null - value) * (1 if higher else -1) > -1e-9
        null_low, null_high = np.percentile(null, [2.5, 97.5]).tolist()
        p = (int(as_good.sum()) + 1) / (len(null) + 1)
        figures.append(
            NullFigure(
                system,
                name,
                value,
                low,
                high,
                higher,
                null=float(null.mean()),
                null_low=null_low,
                null_high=null_high,
                p=p,
            )
        )
    return figures


def _cross_validated(method: FittedMethod, stream: Stream, human: Human, edges: Sequence[int]) -> Signal:
    """Each fold's part of the signal comes from a fit on the other folds."""
    method, units = method.model_copy(deep=True), np.arange(len(stream))
    starts, strengths, decided = np.isin(units, human.boundaries), np.zeros(len(stream)), list[int]()
    for start, stop in pairwise(edges):
        held_out = (units >= start) & (units < stop)
        method.learn(stream, starts & ~held_out, units[~held_out & (units > 0)])
        signal = signal_of(method, stream)
        strengths[held_out] = signal.strengths[held_out]
        decided += (unit for unit in choose(signal) if held_out[unit])
    return Signal(strengths, decided)


def _baselines(stream: Stream, count: int) -> dict[str, list[int]]:
    found = {"even spacing": np.linspace(0, len(stream), count + 2)[1:-1].astype(int).tolist()}
    if stream.vectors is not None:
        steps = np.linalg.norm(np.diff(stream.vectors, axis=0, prepend=stream.vectors[:1]), axis=1)
        found["largest steps"] = choose(relative_signal(steps), count=count)
    elif stream.text and not stream.text.isspace():
        words = Bags.of(
            [[word.strip(".,;:!?\"“”'‘’") for word in unit.lower().split()] for unit in stream.units]
        )
        shared = similarity(words.weighted(), _BASELINE_WINDOW, _BASELINE_WINDOW)
        found["shared words"] = choose(relative_signal(-shared), count=count)
    return found


def _checked(human: Human | Sequence[int], size: int) -> Human:
    human = human if isinstance(human, Human) else Human(list(human))
    if not np.isin(human.boundaries, np.arange(size)).all():
        raise ShemError(f"People's boundaries are the numbers of units, which here are from 0 to {size - 1}.")
    if not (inside := sorted({int(unit) for unit in human.boundaries} - {0})):
        raise ShemError("People marked no boundary inside this story, so there is nothing to compare with.")
    return replace(human, boundaries=inside)


def evaluate_boundaries(
    story: Any,
    human: Human | Sequence[int],
    method: str | Method | None = None,
    *,
    granularity: str | None = None,
    count: int | str | None = None,
    tolerance: int | None = None,
    folds: int = 5,
    seed: int = 0,
    name: str = "the story",
    **settings: Any,
) -> list[BoundaryReport]:
    """`story` is whatever `shem.segment` takes. A `count` of "human" asks for as many as people marked."""
    asked: Any = count
    check_request(granularity, 0 if count == "human" else asked)
    if tolerance is not None and (not isinstance(tolerance, int) or tolerance < 0):
        raise ShemError(f"tolerance is a number of units, from 0 up, but is {tolerance!r}.")
    stream = with_frames(given_stream(story))
    if tolerance is None:
        # People cannot press within a frame of a cut.
        tolerance = (
            round(len(stream) / stream.times[-1, 1]) if stream.video and stream.times is not None else 1
        )
    people, (system, chosen) = _checked(human, len(stream)), method_for(stream.kind, method, settings)
    notes, edges, started = [], None, time.perf_counter()
    if isinstance(chosen, FittedMethod):
        if not 2 <= folds < len(stream):
            raise ShemError(f"folds must be from 2 to {len(stream) - 1}, but is {folds}.")
        edges = np.linspace(0, len(stream), folds + 1).astype(int).tolist()
        signal = _cross_validated(chosen, stream, people, edges)
        notes.append(f"{system} is cross-validated over {folds} contiguous folds.")
    else:
        signal = signal_of(chosen, stream)
    seconds = {system: time.perf_counter() - started}
    found = choose(signal, granularity, len(people.boundaries) if count == "human" else asked)
    systems = {system: found} | _baselines(stream, len(found))
    figures = [
        figure
        for label, units in systems.items()
        for figure in compare(
            label, units, people, stream, tolerance, edges if label == system else None, seed
        )
    ]
    order = [figure.metric for figure in figures]
    figures.sort(key=lambda figure: order.index(figure.metric))
    notes += [
        f"Each system has {len(found):,} boundaries. "
        f"People have {len(people.boundaries):,}, from {people.source}.",
        f"The tolerance is {tolerance}{' frames' * bool(stream.video)}. "
        f"The null is a system's own events in {PERMUTATIONS:,} random orders.",
    ]
    marks = {label: set(units) for label, units in ({"human": people.boundaries} | systems).items()}
    predictions = [
        {"unit": unit, "strength": float(signal.strengths[unit])}
        | {label: unit in own for label, own in marks.items()}
        for unit in range(1, len(stream))
    ]
    segmentation = Segmentation(system, found, stream, signal)
    return [
        BoundaryReport(
            "boundaries", name, figures, predictions, notes, seconds, found=segmentation, human=people
        )
    ]
