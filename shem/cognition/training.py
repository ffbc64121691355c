"""The one path by which every cognitive model is trained."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import torch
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


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Leaves the caller's random numbers as they were."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


def train(stage: Stage, progress: bool) -> None:
    # Lightning takes seconds to import, and a saved model runs without it.
    from shem.cognition.lightning import fit

    fit(stage, progress)
