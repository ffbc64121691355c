"""The default for text: cohesion, the six discontinuities and cue words, weighed by a small network."""

import json
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy
from scipy import sparse
from scipy.special import expit

from shem.segmentation.evidence import features
from shem.segmentation.evidence.cohesion import counted
from shem.segmentation.evidence.parsed import Parsed, parse_units
from shem.segmentation.method import Method, Signal
from shem.segmentation.stream import Stream


class Names(NamedTuple):
    """The columns of the evidence, in order."""

    measures: list[str]
    cues: list[str]
    wording: list[str]

    def evidence(self, units: Sequence[Parsed]) -> Any:
        """Sparse [units, columns]."""
        measures = features.measures(units)
        blocks = [
            np.stack([measures[name] for name in self.measures], axis=1),
            _indicators(features.cues(units), self.cues),
            _indicators(features.wording(units), self.wording),
        ]
        return sparse.hstack(blocks, format="csr", dtype=np.float32)


def _indicators(marks: Iterable[list[str]], names: list[str]) -> Any:
    columns = {name: column for column, name in enumerate(names)}
    return counted([[columns[mark] for mark in row if mark in columns] for row in marks], len(names))


class Weights(NamedTuple):
    """A linear term over all the evidence, plus one hidden layer over the columns before the wording."""

    linear: np.ndarray
    hidden: np.ndarray
    hidden_bias: np.ndarray
    output: np.ndarray
    bias: np.ndarray

    def probabilities(self, evidence: Any) -> np.ndarray:
        hidden = np.maximum(evidence[:, : len(self.hidden)] @ self.hidden + self.hidden_bias, 0)
        return expit(evidence @ self.linear + hidden @ self.output + self.bias)


@cache
def _shipped() -> tuple[Names, Weights, float]:
    """What scripts/build/segmenter.py makes."""
    data = files("shem.segmentation") / "data"
    described = json.loads((data / "combined.json").read_bytes())
    stored = safetensors.numpy.load((data / "combined.safetensors").read_bytes())
    weights = Weights(**{name: values.astype(np.float32) for name, values in stored.items()})
    return Names(**described["names"]), weights, described["threshold"]


class Combined(Method):
    def score(self, stream: Stream) -> Signal:
        names, weights, threshold = _shipped()
        return Signal(weights.probabilities(names.evidence(parse_units(stream))), threshold=threshold)
