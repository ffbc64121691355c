"""Scenes as holographic reduced representations: sums of roles, each bound to its filler."""

import math
import zlib
from collections.abc import Mapping

import numpy as np

from shem.events import SLOTS, Event, word_key


def bind(role: np.ndarray, filler: np.ndarray) -> np.ndarray:
    """Circular convolution."""
    return np.fft.irfft(np.fft.rfft(role) * np.fft.rfft(filler), role.shape[-1])


def unbind(role: np.ndarray, scene: np.ndarray) -> np.ndarray:
    """Circular correlation, which gives a noisy copy of the role's filler."""
    return np.fft.irfft(np.fft.rfft(role).conj() * np.fft.rfft(scene), role.shape[-1])


def holographic_width(symbols: int, terms: int) -> int:
    """How many numbers a sum of so many terms needs, if its fillers are to be told apart 99 times in 100."""
    return math.ceil(3.16 * (terms - 0.25) * math.log(symbols / 0.01**3))


class Holograph:
    """A symbol's vector follows from its spelling and the seed, so no vocabulary is needed."""

    def __init__(self, width: int, seed: int = 0) -> None:
        self.width, self.seed = width, seed

    def symbol(self, name: str) -> np.ndarray:
        draws = np.random.default_rng([self.seed, zlib.crc32(name.encode())])
        return draws.normal(scale=self.width**-0.5, size=self.width)

    def role(self, name: str) -> np.ndarray:
        return self.symbol(f"role {name}")

    def scene(self, fillers: Mapping[str, str] | Event) -> np.ndarray:
        """From roles and their fillers, or from an event's slots and frame."""
        if isinstance(fillers, Event):
            slots = {slot: getattr(fillers, slot) for slot in (*SLOTS, "frame")}
            fillers = {slot: word_key(word) for slot, word in slots.items() if word}
        bound = (bind(self.role(role), self.symbol(filler)) for role, filler in fillers.items())
        return sum(bound, np.zeros(self.width))
