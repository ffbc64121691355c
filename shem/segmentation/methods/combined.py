"""The default for text: cohesion, the six discontinuities and cue words, weighed by a small network."""

import json
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np
import safetensors.torch
import torch
from scipy import sparse
from scipy.special import expit
from torch import Tensor, nn

from frames.tagger import counted
from shem.segmentation.evidence import features
from shem.segmentation.evidence.parsed import Parsed, parse_units
from shem.segmentation.method import Method, Signal
from shem.segmentation.stream import Stream

_READERS, _WIDTH = 3, 48
_LINEAR_SHARE = 1 / 3


class Names(NamedTuple):
    """The columns of the evidence, in order."""

    measures: list[str]
    cues: list[str]
    wording: list[str]

    @property
    def before_wording(self) -> int:
        return len(self.measures) + len(self.cues)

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


class Reader(nn.Module):
    """Reads the evidence in both directions, so that each gap is judged beside its rivals."""

    def __init__(self, columns: int) -> None:
        super().__init__()
        self.embed = nn.Sequential(nn.Dropout(0.15), nn.Linear(columns, _WIDTH), nn.ReLU(), nn.Dropout(0.2))
        self.context = nn.GRU(_WIDTH, _WIDTH // 2, batch_first=True, bidirectional=True)
        self.dropout, self.output = nn.Dropout(0.2), nn.Linear(2 * _WIDTH, 1)

    def forward(self, evidence: Tensor) -> Tensor:
        """From [stories, units, columns] to log-odds [stories, units]."""
        own = self.embed(evidence)
        return self.output(torch.cat([own, self.dropout(self.context(own)[0])], dim=-1))[..., 0]


class Judge(nn.Module):
    """A mean, in log-odds, of a linear model over all the evidence and readers of all but the wording."""

    linear: Tensor
    bias: Tensor

    def __init__(self, names: Names) -> None:
        super().__init__()
        self.names = names
        self.register_buffer("linear", torch.zeros(sum(map(len, names))))
        self.register_buffer("bias", torch.zeros(1))
        self.readers = nn.ModuleList(Reader(names.before_wording) for _ in range(_READERS))

    @torch.inference_mode()
    def probabilities(self, evidence: Any) -> np.ndarray:
        dense = torch.from_numpy(evidence[:, : self.names.before_wording].toarray())[None]
        read = torch.cat([reader(dense) for reader in self.readers]).mean(0).double().numpy()
        linear = evidence @ self.linear.numpy() + self.bias.item()
        return expit(_LINEAR_SHARE * linear + (1 - _LINEAR_SHARE) * read)


@cache
def _shipped() -> tuple[Judge, float]:
    """What scripts/build/segmenter.py makes."""
    data = files("shem.segmentation") / "data"
    described = json.loads((data / "combined.json").read_bytes())
    # Building the layers draws random numbers, which are the caller's.
    with torch.random.fork_rng([]):
        judge = Judge(Names(**described["names"])).eval()
    judge.load_state_dict(safetensors.torch.load((data / "combined.safetensors").read_bytes()))
    return judge, described["threshold"]


class Combined(Method):
    def score(self, stream: Stream) -> Signal:
        judge, threshold = _shipped()
        return Signal(judge.probabilities(judge.names.evidence(parse_units(stream))), threshold=threshold)
