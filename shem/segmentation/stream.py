"""What every method reads: a row of units, which are sentences, a table's rows, vectors or frames."""

from collections.abc import Iterable, Iterator, Sequence, Sized
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from shem.batching import batches
from shem.errors import ShemError, require_at_most
from shem.events import Event
from shem.extraction import Section, extract_sections
from shem.extraction.passages import Span
from shem.files.reading import require_storable
from shem.segmentation.sentences import sentence_spans

DIMENSIONS = ("new agent", "protagonist", "location", "time", "goal", "cause")
MAX_CHARACTERS, MAX_SENTENCES, MAX_VECTORS = 10_000_000, 200_000, 1_000_000
_CHARACTERS_AT_ONCE = 50_000
_require_at_most = partial(require_at_most, holder="A story to segment")


@dataclass(frozen=True, eq=False)
class Stream:
    """One of a `text` with the `spans` of its units, `vectors` [units, width], or a `video` file.

    `times` [units, 2] has each unit's start and end in seconds, and `ratings` [units, 6] its
    situational discontinuities.
    """

    text: str | None = field(default=None, repr=False)
    spans: Sequence[Span] = field(default=(), repr=False)
    vectors: np.ndarray | None = field(default=None, repr=False)
    video: Path | None = None
    times: np.ndarray | None = field(default=None, repr=False)
    ratings: np.ndarray | None = field(default=None, repr=False)
    is_table: bool = field(default=False, repr=False)  # Its units are the rows of its file.

    def __post_init__(self) -> None:
        _require_at_most(MAX_SENTENCES, len(self.spans), "sentences or rows")

    @classmethod
    def of_text(cls, text: str) -> "Stream":
        return cls(_checked_text(text), sentence_spans(text))

    @classmethod
    def of_rows(cls, rows: Sequence[str]) -> "Stream":
        """Each row is one unit, and the text has a row to a line."""
        ends = accumulate(len(row) + 1 for row in rows)
        spans = [(end - 1 - len(row), end - 1) for row, end in zip(rows, ends, strict=True)]
        return cls(_checked_text("\n".join(rows)), spans)

    @classmethod
    def of_vectors(cls, vectors: ArrayLike) -> "Stream":
        _require_at_most(
            MAX_VECTORS, len(vectors) if isinstance(vectors, Sized) and np.iterable(vectors) else 0, "vectors"
        )
        return cls(vectors=checked_rows(vectors, "array"))

    @property
    def kind(self) -> str:
        if self.text is None:
            return "video" if self.video else "vectors"
        return "ratings" if self.ratings is not None and self.text.isspace() else "text"

    def __len__(self) -> int:
        """The number of units. A video has none until its frames have times."""
        if self.video and self.times is not None:
            return len(self.times)
        return len(self.spans if self.vectors is None else self.vectors)

    @property
    def units(self) -> list[str]:
        return [(self.text or "")[start:end] for start, end in self.spans]

    def in_batches(self) -> Iterator[list[Section]]:
        """The units, as many at a time as are worth parsing together."""
        parts = (Section(start, unit) for (start, _), unit in zip(self.spans, self.units, strict=True))
        return batches(parts, lambda part: len(part.text), _CHARACTERS_AT_ONCE)

    @cached_property
    def events(self) -> list[list[Event]]:
        """Those of each unit."""
        return [part.events for batch in self.in_batches() for part in extract_sections(batch)]

    def units_at(self, offsets: ArrayLike) -> np.ndarray:
        """The unit that each character offset falls in or follows."""
        starts = [start for start, _ in self.spans]
        return np.maximum(np.searchsorted(starts, np.asarray(offsets), side="right") - 1, 0)

    def with_times(self, times: ArrayLike) -> "Stream":
        """A start, or a start and an end, for each unit. Without ends, a unit lasts until the next."""
        given = self._one_each(times, "times")
        if given.shape[1] > 2:
            raise ShemError(
                f"A unit has a start and perhaps an end, but got {given.shape[1]} times for each."
            )
        if given.shape[1] == 1:
            given = np.c_[given, np.maximum(given, np.r_[given[1:], given[-1:]])]
        return replace(self, times=given)

    def with_ratings(self, ratings: ArrayLike) -> "Stream":
        given = self._one_each(ratings, "ratings")
        if len(given) and (given.shape[1] != len(DIMENSIONS) or not np.isin(given, (0, 1)).all()):
            raise ShemError("Each unit needs six ratings, which are 0 or 1.")
        return replace(self, ratings=given.astype(bool))

    def _one_each(self, values: ArrayLike, name: str) -> np.ndarray:
        rows = checked_rows(values, name).astype(float)
        if len(rows) != len(self):
            raise ShemError(
                f"Got {name} for {len(rows):,} units, but there are {len(self):,}. "
                "To choose the units of a text yourself, pass a list of strings."
            )
        return rows


def _checked_text(text: str) -> str:
    _require_at_most(MAX_CHARACTERS, len(text), "characters")
    return require_storable(text)


def checked_rows(values: ArrayLike, name: str) -> np.ndarray:
    """Finite numbers [rows, width]. A flat list has one number to a row."""
    try:
        rows = np.asarray(values)
        rows = rows.astype(float) if rows.dtype.kind in "biuO" else rows
    except (TypeError, ValueError) as error:
        raise ShemError(f"The {name} must be rows of numbers, all of one length.") from error
    if rows.dtype.kind != "f" or rows.ndim not in (1, 2) or (len(rows) and not rows.size):
        raise ShemError(
            f"The {name} must be rows of real numbers, but got {rows.dtype} of shape {rows.shape}."
        )
    rows = rows[:, None] if rows.ndim == 1 else rows
    for row in np.flatnonzero(~np.isfinite(rows).all(1))[:1]:
        found = "NaN" if np.isnan(rows[row]).any() else "an infinite value"
        raise ShemError(f"Row {row} of the {name} (counting from 0) holds {found}. Fill it in or remove it.")
    return rows


def as_stream(given: Any) -> Stream:
    """From a text, a list of rows of text, or an array."""
    if isinstance(given, Stream):
        return given
    if isinstance(given, str):
        return Stream.of_text(given)
    if isinstance(given, bytes | dict) or not isinstance(given, Iterable):
        raise ShemError(f"Expected a text, a list of texts or an array, but got {type(given).__name__}.")
    rows = np.asarray(given) if hasattr(given, "__array__") else list(given)
    if isinstance(rows, np.ndarray) and (rows.ndim != 1 or rows.dtype.kind not in "OU"):
        return Stream.of_vectors(rows)
    if not any(isinstance(row, str) for row in rows) and len(rows):
        return Stream.of_vectors(rows)
    for number, row in enumerate(rows):
        if not isinstance(row, str):
            raise ShemError(f"Row {number} (counting from 0) is {row!r:.40}, but the others are text.")
    return Stream.of_rows(list(rows))
