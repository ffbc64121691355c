"""A decision tree over six situational discontinuities (Kressin Palacios, Arekar and Honey)."""

import json
import re
from importlib.resources import files
from typing import ClassVar

import numpy as np
from pydantic import Field
from sklearn.tree import DecisionTreeClassifier, export_text

from shem.errors import ShemError
from shem.segmentation.evidence.parsed import parse_units
from shem.segmentation.evidence.ratings import derive_ratings
from shem.segmentation.method import FittedMethod, Signal
from shem.segmentation.stream import DIMENSIONS, Stream

_SHIPPED_DEPTH = 3


class Dimensions(FittedMethod):
    """It reads a stream's own ratings if there are any, unless told to `derive` them from the text."""

    reads: ClassVar[tuple[str, ...]] = ("text", "ratings")

    depth: int | None = Field(None, ge=1)
    derive: bool = False
    _tree: DecisionTreeClassifier | None = None
    _last: tuple[Stream, np.ndarray] | None = None

    def _ratings(self, stream: Stream) -> np.ndarray:
        if stream.ratings is not None and not self.derive:
            return stream.ratings
        # Cross-validation comes back to one stream again and again.
        if self._last is None or self._last[0] is not stream:
            self._last = stream, derive_ratings(parse_units(stream))
        return self._last[1]

    def learn(self, stream: Stream, starts: np.ndarray, units: np.ndarray) -> None:
        if len(np.unique(starts[units])) < 2:
            raise ShemError("To fit a tree, some units after the first must start an event, and some not.")
        self._tree = _grown(self._ratings(stream)[units], starts[units], self.depth)

    def score(self, stream: Stream) -> Signal:
        tree, ratings = self._tree or _shipped_tree(self.depth or _SHIPPED_DEPTH), self._ratings(stream)
        strengths = tree.predict_proba(ratings)[:, 1]
        asked = tree.decision_path(ratings) @ (tree.tree_.feature[:, None] == np.arange(len(DIMENSIONS))) > 0
        reasons = [", ".join(np.compress(row, DIMENSIONS)) or "no change" for row in asked & ratings]
        fitted = "the given boundaries" if self._tree else "shem's development stories"
        source = "the given ratings" if ratings is stream.ratings else "ratings derived from the text"
        summary = f"A tree fitted on {fitted}, applied to {source}:\n{_drawn(tree)}"
        return Signal(strengths, np.flatnonzero(strengths > 0.5).tolist(), reasons=reasons, summary=summary)


def _grown(ratings: np.ndarray, starts: np.ndarray, depth: int | None) -> DecisionTreeClassifier:
    return DecisionTreeClassifier(max_depth=depth, class_weight="balanced", random_state=0).fit(
        ratings, starts
    )


def _shipped_tree(depth: int) -> DecisionTreeClassifier:
    """From counts of six derived ratings and a boundary flag, which scripts/build/segmenter.py makes."""
    counts = json.loads((files("shem.segmentation") / "data" / "dimensions.json").read_bytes())
    rows = np.repeat([list(map(int, bits)) for bits in counts], list(counts.values()), axis=0)
    return _grown(rows[:, :-1], rows[:, -1], depth)


def _drawn(tree: DecisionTreeClassifier) -> str:
    text = export_text(tree, feature_names=DIMENSIONS, class_names=["same event", "boundary"])
    return re.sub(r" > +0\.50", ": yes", text.replace(" <= 0.50", ": no")).replace("class: ", "").rstrip()
