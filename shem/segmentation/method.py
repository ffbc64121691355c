"""What a method is, and what it returns."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError
from scipy.special import expit

from shem.errors import ShemError, unknown_name
from shem.segmentation.stream import Stream, as_stream


@dataclass(frozen=True, eq=False)
class Signal:
    """For each unit, from 0 to 1, how strongly it seems to start an event.

    A method that decides for itself lists the starting units in `boundaries`. Otherwise there are as many
    boundaries as peaks that reach `threshold`. `labels`, `reasons` and `times` [units, 2] are by unit too.
    """

    strengths: np.ndarray
    boundaries: Sequence[int] | None = None
    threshold: float = 0.5
    labels: Sequence[int] | None = None
    reasons: Sequence[str] | None = None
    times: np.ndarray | None = None
    summary: str = ""


class Settings(BaseModel):
    """Keyword settings, checked when they are given. Text such as "1e5" is read as the field's type."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    def __init__(self, **settings: Any) -> None:
        known = type(self).model_fields
        for name in settings.keys() - known:
            raise ShemError(
                unknown_name("setting", name, known)
                if known
                else f"This method takes no {name}, but only a granularity or a count."
            )
        try:
            super().__init__(**settings)
        except ValidationError as error:
            first = error.errors()[0]
            raise ShemError(f"{first['loc'][0]} cannot be {first['input']!r:.60}. {first['msg']}.") from error


class Method(Settings):
    """Its fields are its settings. `reads` holds any of "text", "vectors", "video" and "ratings".

    One that `reads_with_model` has a setting `model`, which takes the result of `shem.load`.
    """

    reads: ClassVar[tuple[str, ...]] = ("text",)
    reads_with_model: ClassVar[bool] = False

    @abstractmethod
    def score(self, stream: Stream) -> Signal:
        """It is never asked about a text or an array of fewer than two units."""


class FittedMethod(Method):
    """One that learns from known boundaries, and so is cross-validated when it is evaluated."""

    def fit(self, story: Any, boundaries: Sequence[int]) -> Self:
        """Learn from a story, given the units that start an event, counting from 0."""
        stream = as_stream(story)
        if (known := np.isin(np.arange(len(stream)), boundaries)).sum() != len(set(boundaries)):
            raise ShemError(
                f"Boundaries are the numbers of units, which here are from 0 to {len(stream) - 1}."
            )
        self.learn(stream, known, np.arange(1, len(stream)))
        return self

    @abstractmethod
    def learn(self, stream: Stream, starts: np.ndarray, units: np.ndarray) -> None:
        """Forget any earlier fit. `starts` is a flag for each unit, of which only `units` may be used."""


def standard_scores(values: np.ndarray) -> np.ndarray:
    """The first unit has no gap before it, so it takes no part."""
    gaps = values[1:]
    return np.r_[0, (gaps - gaps.mean()) / (gaps.std() + 1e-6)]


def relative_signal(values: np.ndarray) -> Signal:
    """For a measure with no scale of its own: 0.5 is one standard deviation above its mean."""
    return Signal(expit(standard_scores(values) - 1))
