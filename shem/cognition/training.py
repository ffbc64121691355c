"""The one path by which every cognitive model is trained."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from torch import Tensor, nn


class Stage(NamedTuple):
    """`steps` updates of `module`, each on `loss(*batch)`. The rate falls to a tenth along a cosine."""

    name: str
    module: nn.Module
    loss: Callable[..., Tensor]
    batches: Iterable[tuple[Any, ...]]
    steps: int
    learning_rate: float
    clip: float = 1.0
    accelerator: str = "cpu"


def train(stage: Stage, progress: bool) -> None:
    # Lightning takes seconds to import, and a saved model runs without it.
    from shem.cognition.lightning import fit

    fit(stage, progress)
