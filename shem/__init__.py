"""shem learns how events follow one another."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from shem.errors import ShemError
from shem.events import BLANK, Event, normalise, phrase
from shem.extraction import extract, extract_many
from shem.page import Explanation, explain
from shem.stories import fill_texts

if TYPE_CHECKING:
    from shem.embedding import Match, embed_to_file, similar
    from shem.experiments import sweep
    from shem.model import Candidate, CandidateChain, ChainFrames, Model, load
    from shem.segmentation import Segment, segment
    from shem.training import train

__version__ = "0.1.0"
__all__ = [
    "BLANK",
    "Candidate",
    "CandidateChain",
    "ChainFrames",
    "Event",
    "Explanation",
    "Match",
    "Model",
    "Segment",
    "ShemError",
    "embed_to_file",
    "explain",
    "extract",
    "extract_many",
    "fill_texts",
    "load",
    "normalise",
    "phrase",
    "segment",
    "similar",
    "sweep",
    "train",
]
_HOMES = {"train": "training", "sweep": "experiments"}
_HOMES |= dict.fromkeys(["Match", "embed_to_file", "similar"], "embedding")
_HOMES |= dict.fromkeys(["Segment", "segment"], "segmentation")


def __getattr__(name: str) -> Any:
    # What is left of __all__ needs NumPy or torch, which are slow to import.
    if name in __all__:
        return getattr(import_module(f"shem.{_HOMES.get(name, 'model')}"), name)
    raise AttributeError(f"module 'shem' has no attribute {name!r}")
