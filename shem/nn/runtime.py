"""Torch's devices and random numbers."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from shem.errors import ShemError


def require_device(device: str | torch.device) -> None:
    try:
        torch.empty(0, device=device)
    except (RuntimeError, AssertionError) as error:
        raise ShemError(f"This machine has no device {str(device)!r}. Try 'cpu'.") from error


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Leaves the caller's random numbers as they were."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield
