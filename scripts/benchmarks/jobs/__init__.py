"""What overview.py times. Each job is a command, a library call or a peer, on one folder of inputs."""

from collections.abc import Callable
from typing import NamedTuple


class Call(NamedTuple):
    """`start` loads what it needs, and returns the work for a list of items. A slow job gets a `share`."""

    unit: str
    start: Callable[[], Callable[[list], object]]
    peer: str | None = None
    share: float = 1


class Command(NamedTuple):
    """Its arguments name the inputs by file, and its output as OUT."""

    unit: str
    arguments: str
    peer: str | None = None
