"""`shem.segment`."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, field, fields
from functools import cached_property
from itertools import pairwise
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from shem.errors import ShemError, refuse_misspelt
from shem.files.reading import StrPath
from shem.segmentation.choosing import check_request, choose
from shem.segmentation.inputs import read_stream
from shem.segmentation.method import Method, Signal
from shem.segmentation.registry import method_for
from shem.segmentation.stream import Stream, as_stream


@dataclass(frozen=True)
class Segment:
    """One event: characters of a text, or rows of an array, from `start` up to but without `end`.

    `strength` is that of the boundary at its start, from 0 to 1; the first segment's is 0. It unpacks
    as those three. The rest is None unless the input or the method gives it.
    """

    start: int
    end: int
    strength: float
    _: KW_ONLY
    start_time: float | None = None
    end_time: float | None = None
    label: int | None = None
    reason: str | None = None

    def __iter__(self) -> Iterator[Any]:
        return iter((self.start, self.end, self.strength))

    def to_dict(self) -> dict[str, Any]:
        """Without what is None."""
        return {part.name: value for part in fields(self) if (value := getattr(self, part.name)) is not None}

    def __repr__(self) -> str:
        return f"Segment({', '.join(f'{name}={value!r}' for name, value in self.to_dict().items())})"


@dataclass(frozen=True, eq=False)
class Segmentation:
    """`boundaries` are the units that start an event, counting from 0, which is never among them."""

    method: str
    boundaries: list[int]
    stream: Stream = field(repr=False)
    signal: Signal = field(repr=False)

    @property
    def times(self) -> np.ndarray | None:
        return self.signal.times if self.stream.times is None else self.stream.times

    @cached_property
    def segments(self) -> list[Segment]:
        """They follow one another without a gap, from the start of the input to its end."""
        signal, text, times = self.signal, self.stream.text, self.times
        if not (size := len(signal.strengths)):
            return []
        units = [0, *self.boundaries, size]
        edges = units if text is None else [0, *(self.stream.spans[at][0] for at in units[1:-1]), len(text)]
        return [
            Segment(
                start,
                end,
                float(signal.strengths[first]) if first else 0.0,
                start_time=None if times is None else float(times[first, 0]),
                end_time=None if times is None else float(times[stop - 1, 1]),
                label=None if signal.labels is None else int(signal.labels[first]),
                reason=signal.reasons[first] if first and signal.reasons is not None else None,
            )
            for (start, end), (first, stop) in zip(pairwise(edges), pairwise(units), strict=True)
        ]

    def plot(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Draw the signal and the boundaries, as PNG, SVG or PDF."""
        from shem.segmentation.plotting import save_plot

        save_plot(path, self.signal.strengths, self.boundaries, self.times, self.method, overwrite=overwrite)


def given_stream(story: Any) -> Stream:
    return read_stream(story) if isinstance(story, PathLike) else as_stream(story)


def signal_of(method: Method, stream: Stream) -> Signal:
    if stream.kind != "video" and len(stream) < 2:
        return Signal(np.zeros(len(stream)))
    signal = method.score(stream)
    strengths = signal.strengths
    if (len(stream) and strengths.shape != (len(stream),)) or not ((strengths >= 0) & (strengths <= 1)).all():
        raise ShemError(f"{type(method).__name__} did not give a strength from 0 to 1 for each unit.")
    return signal


def analyse(
    story: Any,
    method: str | Method | None = None,
    *,
    granularity: str | None = None,
    count: int | None = None,
    times: ArrayLike | None = None,
    ratings: ArrayLike | None = None,
    **settings: Any,
) -> Segmentation:
    """As `segment`, but it keeps the signal, the units and the method's summary too."""
    check_request(granularity, count)
    refuse_misspelt(settings, ["granularity", "method"])
    stream = given_stream(story)
    stream = stream if times is None else stream.with_times(times)
    stream = stream if ratings is None else stream.with_ratings(ratings)
    name, chosen = method_for(stream.kind, method, settings)
    signal = signal_of(chosen, stream)
    return Segmentation(name, choose(signal, granularity, count), stream, signal)


def segment(story: Any, method: str | Method | None = None, **options: Any) -> list[Segment]:
    """Divide a text, a list of rows of text, an array of vectors or the file at a `Path` into events.

    Ask for a `granularity` ("coarse" or "fine") or a `count` of boundaries, or leave it to the method.
    `times` and `ratings` have a row for each unit. Any other option is a setting of the method.
    """
    return analyse(story, method, **options).segments
